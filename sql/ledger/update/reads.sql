-- Says how much each new judgement read, beyond the records and what its branch has of the fix's files.
--
-- needs: fixes, candidates, edits, lost_edits, uneven_edits, sought_edits, unlocated_edits, replacing_changes, dependency_edits
-- needs: asked_causes
-- gives: pair_reads (one row for each of `candidates`; the table `verdicts` describes the columns)

CREATE TEMP TABLE pair_reads AS
WITH
edit_reads AS (
    SELECT edit, branch, false AS is_whole_branch FROM lost_edits
    UNION ALL SELECT edit, branch, false FROM uneven_edits
    UNION ALL SELECT edit, unnest(branches), false FROM sought_edits
    UNION ALL SELECT edit, unnest(branches), true FROM unlocated_edits
    UNION ALL SELECT edit, branch, true FROM replacing_changes
),
by_pair AS (
    SELECT
        e.merge_sha, r.branch, bool_or(NOT r.is_whole_branch) AS reads_source,
        bool_or(r.is_whole_branch) AS reads_whole_branch
    FROM (SELECT edit, merge_sha FROM edits) e JOIN edit_reads r ON r.edit = e.edit GROUP BY e.merge_sha, r.branch
),
-- Any change of the branch may be a copy of a cause that came after the fork.
by_cause AS (
    SELECT DISTINCT a.merge_sha, a.branch
    FROM asked_causes a JOIN candidates c ON c.merge_sha = a.merge_sha AND c.branch = a.branch
    JOIN pr_history cause ON cause.merge_sha = a.cause_sha
    LEFT ANTI JOIN (SELECT merge_sha, source_branch FROM fixes WHERE is_from_trunk) f
        ON f.merge_sha = a.merge_sha AND f.source_branch = cause.branch AND cause.ordinal <= c.fork_ordinal
),
-- A file with no diff is compared with its other versions, and sought under other names. So is a manifest.
by_fix AS (
    SELECT e.merge_sha, bool_or(e.hunk IS NULL) AS has_no_diff, count(d.edit) > 0 AS is_security_update
    FROM (SELECT DISTINCT edit FROM dependency_edits WHERE is_security_update) d RIGHT JOIN edits e ON e.edit = d.edit
    GROUP BY e.merge_sha
)
SELECT
    c.merge_sha, c.branch, coalesce(NOT f.is_from_trunk OR x.has_no_diff OR p.reads_source, false) AS reads_source,
    coalesce(x.has_no_diff OR x.is_security_update OR p.reads_whole_branch OR y.branch IS NOT NULL, false)
        AS reads_whole_branch
FROM fixes f JOIN candidates c ON c.merge_sha = f.merge_sha
LEFT JOIN by_fix x ON x.merge_sha = c.merge_sha
LEFT JOIN by_cause y ON y.merge_sha = c.merge_sha AND y.branch = c.branch
LEFT JOIN by_pair p ON p.merge_sha = c.merge_sha AND p.branch = c.branch;
