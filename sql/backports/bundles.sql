-- A large bundle matters to security only through the commits that say so. This finds those that a branch lacks.
--
-- needs: fixes, commit_verdicts
-- gives: security_bundles (one row for each such bundle and branch; `open_commits` is null if it lacks none)

CREATE TEMP TABLE security_bundles AS
WITH
-- A merge within the bundle speaks for what it merged. Those commits are numbered between it and its first parent.
security_ranges AS (
    SELECT m.merge_sha, CASE WHEN cardinality(m.parents) > 1 THEN p.ordinal + 1 ELSE m.ordinal END AS first, m.ordinal AS last
    FROM (SELECT unnest(security_commits) AS sha FROM fixes WHERE is_bundle) s
    JOIN commits m ON m.sha = s.sha JOIN commits p ON p.sha = m.parents[1]
)
SELECT
    merge_sha, branch,
    array_agg(arrow_cast(sha, 'Utf8') ORDER BY ordinal) FILTER (WHERE verdict NOT IN ('covered', 'not_affected'))
        AS open_commits
FROM (
    SELECT DISTINCT c.merge_sha, c.branch, c.sha, c.ordinal, c.verdict
    FROM security_ranges r JOIN commit_verdicts c ON c.merge_sha = r.merge_sha AND c.ordinal BETWEEN r.first AND r.last
)
GROUP BY merge_sha, branch;
