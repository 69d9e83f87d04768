-- Says how much each new judgement read, beyond the records and what its branch has of the fix's files.
--
-- needs: fixes, candidates, edits, lost_edits, uneven_edits, sought_edits, unlocated_edits, replacing_changes, dependency_edits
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
-- A file with no diff is compared with its other versions, and sought under other names. So is a manifest.
by_fix AS (
    SELECT e.merge_sha, bool_or(e.hunk IS NULL) AS has_no_diff, count(d.edit) > 0 AS is_security_update
    FROM (SELECT DISTINCT edit FROM dependency_edits WHERE is_security_update) d RIGHT JOIN edits e ON e.edit = d.edit
    GROUP BY e.merge_sha
)
SELECT
    c.merge_sha, c.branch, coalesce(NOT f.is_from_trunk OR x.has_no_diff OR p.reads_source, false) AS reads_source,
    coalesce(x.has_no_diff OR x.is_security_update OR p.reads_whole_branch, false) AS reads_whole_branch
FROM fixes f JOIN candidates c ON c.merge_sha = f.merge_sha
LEFT JOIN by_fix x ON x.merge_sha = c.merge_sha
LEFT JOIN by_pair p ON p.merge_sha = c.merge_sha AND p.branch = c.branch;
