-- Finds the records of a backport: commits that say they copy a fix, or that have its patch id or its subject.
--
-- needs: fixes, candidates, branch_changes, $idle
-- gives: fix_commits (one row for each commit of a fix that can stand for it)
-- gives: copied_commits (one row for each record that a commit copies a commit of a fix, wherever it is)
-- gives: backport_commits (one row for each of those and each judged branch that has the copy)
-- gives: backport_records (one row for each fix and branch that has any record)

-- If a fix touches source, its commits that touch none are left out: a copy of only a test or a changelog entry says
-- nothing about the fix.
CREATE TEMP TABLE fix_commits AS
SELECT
    m.merge_sha, m.sha, m.ordinal, m.subject, m.patch_id,
    -- A backport that goes commit by commit has to copy each part.
    (m.sha <> m.merge_sha OR f.first_sha IS NOT NULL) AND cardinality(m.parents) < 2
        AND (coalesce(m.touches_source, true) OR NOT f.touches_source) AS is_part,
    -- A merge or a squashed commit stands for the whole fix. The last commit of a rebase merge does not.
    m.sha = m.merge_sha AND f.first_sha IS NULL AS is_whole
FROM fixes f JOIN commits m ON m.merge_sha = f.merge_sha
WHERE m.sha = m.merge_sha OR coalesce(m.touches_source, true) OR NOT f.touches_source;

CREATE TEMP TABLE copied_commits AS
WITH
-- A commit that has the very patch of another change is that change's backport, whatever its trailer names.
misnamed AS (
    SELECT l.sha, f.merge_sha
    FROM fixes f JOIN links l ON l.target_merge_sha = f.merge_sha AND l.kind = 'backport_of'
    JOIN commits copy ON copy.sha = l.sha
    JOIN commits other ON other.patch_id = copy.patch_id
    WHERE other.branch = f.source_branch AND other.merge_sha <> copy.merge_sha
    GROUP BY l.sha, f.merge_sha
    HAVING NOT bool_or(other.merge_sha = f.merge_sha)
),
-- A patch id leaves out the paths. If the same edit was made to several files in turn, a copy is of the change that
-- edits its file.
copies_of_twins AS (
    SELECT copy.sha, f.merge_sha
    FROM fixes f JOIN fix_commits c ON c.merge_sha = f.merge_sha
    JOIN commits twin ON twin.patch_id = c.patch_id AND twin.branch = f.source_branch AND twin.merge_sha <> f.merge_sha
    JOIN pr_history t ON t.merge_sha = twin.merge_sha
    JOIN commits copy ON copy.patch_id = twin.patch_id
    JOIN pr_history o ON o.merge_sha = copy.merge_sha
    WHERE array_has_any(o.files, t.files) AND NOT array_has_any(o.files, f.files)
),
claims AS (
    SELECT f.merge_sha, f.sha AS original, f.is_whole, l.merge_sha AS backport_sha, l.sha, l.evidence
    FROM fix_commits f JOIN links l ON l.target_sha = f.sha
    LEFT ANTI JOIN misnamed x ON x.sha = l.sha AND x.merge_sha = f.merge_sha
    WHERE l.kind = 'backport_of'
    UNION ALL
    SELECT f.merge_sha, f.sha, f.is_whole, m.merge_sha, m.sha, 'patch_id'
    FROM (
        SELECT merge_sha, sha, is_whole, patch_id FROM fix_commits
        UNION ALL
        SELECT merge_sha, merge_sha AS sha, true, range_patch_id FROM fixes WHERE range_patch_id IS NOT NULL
    ) f
    JOIN commits m ON m.patch_id = f.patch_id
    LEFT ANTI JOIN copies_of_twins x ON x.sha = m.sha AND x.merge_sha = f.merge_sha
    WHERE m.merge_sha <> f.merge_sha
    UNION ALL
    SELECT f.merge_sha, f.merge_sha AS original, true, o.merge_sha, o.merge_sha AS sha, 'tracker'
    FROM tracker_items t
    JOIN fixes f ON f.pr_number = t.upstream_pr_number
    JOIN pr_history o ON o.pr_number = t.number
    WHERE t.is_backport_pr AND o.merge_sha <> f.merge_sha
)
SELECT
    c.*, o.branch AS made_on, o.branch = f.source_branch AS is_on_source, o.ordinal, o.touches_source,
    array_has_any(o.files, f.files) AS shares_files
FROM fixes f JOIN (claims c JOIN pr_history o ON o.merge_sha = c.backport_sha) ON f.merge_sha = c.merge_sha
-- A change from long before the fix is no copy of it, unless it says so.
WHERE c.evidence NOT IN ('patch_id', 'same_subject') OR NOT f.is_from_trunk OR o.merged_at >= f.merged_at - $idle;

CREATE TEMP TABLE backport_commits AS
SELECT c.*, o.branch
FROM copied_commits c JOIN branch_changes o ON o.merge_sha = c.backport_sha
JOIN candidates p ON p.merge_sha = c.merge_sha AND p.branch = o.branch AND o.ordinal > p.history_start;

-- `evidence.sql` says what each column means.
CREATE TEMP TABLE backport_records AS
WITH
records AS (
    SELECT
        merge_sha, branch,
        bool_or(evidence NOT IN ('patch_id', 'same_subject')) AS is_stated,
        bool_or(evidence NOT IN ('patch_id', 'same_subject', 'title')) AS is_explicit,
        bool_or(shares_files) AS shares_files,
        bool_or(evidence = 'patch_id') AS has_patch_id,
        bool_or(evidence = 'same_subject') AS has_subject,
        bool_or(is_whole AND evidence NOT IN ('partial_trailer', 'same_subject')) AS names_whole,
        bool_or(is_whole AND evidence = 'patch_id') AS is_identical,
        bool_or(evidence = 'partial_trailer') AS says_partial,
        bool_or(touches_source) AS touches_source,
        first_value(backport_sha ORDER BY evidence = 'same_subject', ordinal DESC) AS backport_sha
    FROM backport_commits GROUP BY merge_sha, branch
),
not_copied AS (
    SELECT r.merge_sha, r.branch, array_agg(arrow_cast(f.sha, 'Utf8') ORDER BY f.ordinal) AS commits
    FROM records r
    JOIN fix_commits f ON f.merge_sha = r.merge_sha AND f.is_part
    LEFT JOIN backport_commits c ON c.branch = r.branch AND c.original = f.sha
    WHERE c.sha IS NULL
    GROUP BY r.merge_sha, r.branch
)
SELECT r.*, n.commits AS missing_commits
FROM records r LEFT JOIN not_copied n ON n.merge_sha = r.merge_sha AND n.branch = r.branch;
