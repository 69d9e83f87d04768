-- A large bundle matters to security only through the commits that say so. This finds the branches that have them all.
--
-- needs: fixes, commit_verdicts
-- gives: secure_bundles (one row for each such bundle and branch)

CREATE TEMP TABLE secure_bundles AS
WITH
-- A merge within the bundle speaks for what it merged. Those commits are numbered between it and its first parent.
security_ranges AS (
    SELECT m.merge_sha, CASE WHEN cardinality(m.parents) > 1 THEN p.ordinal + 1 ELSE m.ordinal END AS first, m.ordinal AS last
    FROM (SELECT unnest(security_commits) AS sha FROM fixes WHERE is_bundle) s
    JOIN commits m ON m.sha = s.sha JOIN commits p ON p.sha = m.parents[1]
)
SELECT c.merge_sha, c.branch
FROM security_ranges r JOIN commit_verdicts c ON c.merge_sha = r.merge_sha AND c.ordinal BETWEEN r.first AND r.last
GROUP BY c.merge_sha, c.branch HAVING bool_and(c.verdict IN ('covered', 'not_affected'));
