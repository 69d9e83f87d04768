-- Applies the entries of `.prlake/dismissals.toml`, and the marks that decline a backport.
--
-- needs: fixes, policies, dismissals, declined_branches
-- gives: dismissed_fixes (one row for each dismissed fix and branch, with the reason)

CREATE TEMP TABLE dismissed_fixes AS
WITH
-- Tests and docs count only in a change that has nothing else.
in_paths AS (
    SELECT c.merge_sha, d.path_pattern
    FROM (SELECT DISTINCT path_pattern FROM dismissals WHERE path_pattern IS NOT NULL) d
    CROSS JOIN fixes f JOIN file_changes c ON c.merge_sha = f.merge_sha
    GROUP BY c.merge_sha, d.path_pattern
    HAVING coalesce(
        bool_and(regexp_like(c.path, d.path_pattern)) FILTER (WHERE c.class NOT IN ('test', 'docs')),
        bool_and(regexp_like(c.path, d.path_pattern))
    )
),
entries AS (
    SELECT f.merge_sha, d.pattern, d.reason
    FROM dismissals d
    JOIN fixes f ON (f.pr_number = d.pr_number OR starts_with(f.merge_sha, d.sha) OR (d.pr_number IS NULL AND d.sha IS NULL))
        AND coalesce(f.merged_at < d.merged_before, true)
    LEFT JOIN in_paths p ON p.merge_sha = f.merge_sha AND p.path_pattern = d.path_pattern
    WHERE d.path_pattern IS NULL OR p.merge_sha IS NOT NULL
)
SELECT merge_sha, branch, max(reason) AS reason
FROM (
    SELECT e.merge_sha, b.branch, e.reason
    FROM entries e JOIN policies b ON regexp_like(b.branch, e.pattern) OR regexp_like(b.version, e.pattern)
    UNION ALL
    SELECT merge_sha, branch, mark FROM declined_branches
)
GROUP BY merge_sha, branch;
