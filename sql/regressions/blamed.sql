-- The changes that the report itself blames, as in "regression from #12" or "bisected to 4f2a9c1".
--
-- needs: bug_report, fixes, $sha_prefix_length
-- gives: blamed_names (one row for each blamed commit id or number; `position` counts them from 0)
-- gives: blamed (one row for each change that they name, other than the bug's own fix)

-- include: regressions/fixes.sql
-- include: shared/constants/sha_prefix.sql

-- Bounds the work, and the notes, for a text that is a list of commits.
SET max_blamed_names = 20;

CREATE TEMP TABLE blamed_names AS
SELECT b['sha'] AS sha, b['number'] AS number, position
FROM (
    SELECT unnest(found) AS b, unnest(range(cardinality(found))) AS position
    FROM (SELECT blamed_changes(text) AS found FROM bug_report)
)
WHERE position < $max_blamed_names;

CREATE TEMP TABLE blamed AS
WITH
named AS (
    SELECT c.merge_sha, n.position FROM blamed_names n JOIN pr_history c ON c.pr_number = n.number
    UNION ALL
    SELECT c.merge_sha, n.position
    FROM blamed_names n
    JOIN commits c ON left(c.sha, $sha_prefix_length) = left(n.sha, $sha_prefix_length) AND starts_with(c.sha, n.sha)
)
SELECT c.merge_sha, min(c.position) AS position, array_agg(c.position) AS positions
FROM named c LEFT ANTI JOIN fixes f ON f.merge_sha = c.merge_sha AND f.role = 'own'
GROUP BY c.merge_sha;
