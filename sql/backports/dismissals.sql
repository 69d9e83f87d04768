-- Applies the entries of `.prlake/dismissals.toml`, and the marks that decline a backport.
--
-- takes: rows (a stage with the `merge_sha`, `pr_number`, `merged_at`, `branch` and `declined` of each)
-- takes: to (the name of the stage to make)
-- needs: {{rows}}, policies, dismissals
-- gives: {{to}} (each of those rows, with the reason in `dismissed` if there is one)

CREATE TEMP TABLE {{to}} AS
WITH
changes AS (SELECT DISTINCT merge_sha, pr_number, merged_at FROM {{rows}}),
-- Tests and docs count only in a change that has nothing else.
in_paths AS (
    SELECT c.merge_sha, d.path_pattern
    FROM (SELECT DISTINCT path_pattern FROM dismissals WHERE path_pattern IS NOT NULL) d
    CROSS JOIN changes f JOIN file_changes c ON c.merge_sha = f.merge_sha
    GROUP BY c.merge_sha, d.path_pattern
    HAVING coalesce(
        bool_and(regexp_like(c.path, d.path_pattern)) FILTER (WHERE c.class NOT IN ('test', 'docs')),
        bool_and(regexp_like(c.path, d.path_pattern))
    )
),
entries AS (
    SELECT f.merge_sha, d.pattern, d.reason
    FROM dismissals d
    JOIN changes f ON (f.pr_number = d.pr_number OR starts_with(f.merge_sha, d.sha) OR (d.pr_number IS NULL AND d.sha IS NULL))
        AND coalesce(f.merged_at < d.merged_before, true)
    LEFT JOIN in_paths p ON p.merge_sha = f.merge_sha AND p.path_pattern = d.path_pattern
    WHERE d.path_pattern IS NULL OR p.merge_sha IS NOT NULL
),
reasons AS (
    SELECT e.merge_sha, b.branch, max(e.reason) AS reason
    FROM entries e JOIN policies b ON regexp_like(b.branch, e.pattern) OR regexp_like(b.version, e.pattern)
    GROUP BY e.merge_sha, b.branch
)
SELECT v.*, greatest(r.reason, v.declined) AS dismissed
FROM reasons r RIGHT JOIN {{rows}} v ON r.merge_sha = v.merge_sha AND r.branch = v.branch;
