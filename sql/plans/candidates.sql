-- Lists the fixes to pick, and the earlier changes that may go before one: those that the branch lacks and has not declined.
--
-- needs: planned_fixes, reported_branches, allowed_changes, $no_backport_pattern
-- gives: unreached_changes (one row for each earlier change, on a fix's own branch, that the branch does not contain)
-- gives: pick_candidates (one row for each fix to pick and each such change)

-- include: backports/dismissals.sql (rows = unreached_changes, to = allowed_changes)

CREATE TEMP TABLE unreached_changes AS
WITH
sources AS (
    SELECT c.branch, max(c.ordinal) AS until FROM planned_fixes f JOIN pr_history c ON c.merge_sha = f.merge_sha GROUP BY 1
)
SELECT
    c.merge_sha, c.pr_number, c.merged_at, b.branch,
    CASE WHEN regexp_like(concat_ws(chr(10), array_to_string(c.labels, chr(10)), c.body), $no_backport_pattern) THEN 'mark' END
        AS declined
FROM reported_branches b
JOIN (sources s JOIN pr_history c ON c.branch = s.branch AND c.ordinal < s.until)
    ON NOT reaches(b.reach, coalesce(c.head_ordinal, c.ordinal));

CREATE TEMP TABLE candidate_commits AS
SELECT m.merge_sha, m.sha, m.ordinal, m.patch_id, cardinality(m.parents) > 1 AS is_merge
FROM (SELECT merge_sha FROM planned_fixes UNION SELECT merge_sha FROM unreached_changes) c
JOIN commits m ON m.merge_sha = c.merge_sha WHERE m.sha <> m.merge_sha OR cardinality(m.parents) < 2;

-- The branch has a copy of the change, or has the original that the change copies.
CREATE TEMP TABLE copied_changes AS
WITH
backport_links AS (SELECT * FROM links WHERE kind = 'backport_of' AND evidence <> 'same_subject'),
twins AS (
    SELECT l.target_merge_sha AS merge_sha, l.ordinal
    FROM unreached_changes c JOIN backport_links l ON l.target_merge_sha = c.merge_sha
    UNION ALL
    SELECT l.merge_sha, o.ordinal
    FROM unreached_changes c JOIN backport_links l ON l.merge_sha = c.merge_sha
    JOIN pr_history o ON o.merge_sha = l.target_merge_sha
    UNION ALL
    SELECT c.merge_sha, m.ordinal FROM candidate_commits c JOIN commits m ON m.patch_id = c.patch_id AND m.sha <> c.sha
)
SELECT DISTINCT t.merge_sha FROM reported_branches b JOIN twins t ON reaches(b.reach, t.ordinal);

CREATE TEMP TABLE pick_candidates AS
WITH
chosen AS (
    SELECT merge_sha, true AS is_fix, commits FROM planned_fixes WHERE NOT is_covered
    UNION ALL
    SELECT c.merge_sha, false, NULL
    FROM (SELECT merge_sha FROM copied_changes UNION ALL SELECT merge_sha FROM planned_fixes) x
    RIGHT ANTI JOIN allowed_changes c ON c.merge_sha = x.merge_sha
    WHERE c.dismissed IS NULL
),
commit_lists AS (
    SELECT
        m.merge_sha, array_agg(arrow_cast(m.sha, 'Utf8') ORDER BY m.ordinal) FILTER (WHERE NOT m.is_merge) AS commits,
        array_agg(arrow_cast(m.sha, 'Utf8')) FILTER (WHERE m.is_merge) AS inner_merges
    FROM chosen c JOIN candidate_commits m ON m.merge_sha = c.merge_sha
    WHERE c.commits IS NULL OR array_has(c.commits, arrow_cast(m.sha, 'Utf8')) GROUP BY m.merge_sha
),
followed AS (
    SELECT l.merge_sha, array_agg(arrow_cast(l.target_merge_sha, 'Utf8')) AS follows
    FROM planned_fixes f JOIN links l ON l.merge_sha = f.merge_sha
    WHERE l.kind IN ('fixes', 'follows_up', 'reverts') AND l.target_merge_sha IS NOT NULL GROUP BY l.merge_sha
)
SELECT
    c.merge_sha, c.ordinal, c.branch, k.is_fix, m.commits, c.is_merge AND k.commits IS NULL AS is_whole_merge,
    m.inner_merges, c.files, c.additions + c.deletions AS lines, f.follows
FROM chosen k JOIN pr_history c ON c.merge_sha = k.merge_sha
LEFT JOIN commit_lists m ON m.merge_sha = c.merge_sha
LEFT JOIN followed f ON f.merge_sha = c.merge_sha;
