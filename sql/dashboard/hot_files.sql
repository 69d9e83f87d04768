-- The eight source files that changed most often on the trunk in the last year, and how many of those changes have
-- a recorded backport. Bots' changes are left out, and so is a copy that a fork's upstream took.
--
-- gives: result (one row for each file)

WITH
backported AS (
    SELECT DISTINCT merge_sha FROM backports WHERE branch IN (SELECT branch FROM branches WHERE is_upstream IS NOT TRUE)
)
SELECT f.path, count(*) AS changes, count(b.merge_sha) AS backported, sum(f.additions + f.deletions) AS lines
FROM (SELECT merge_sha FROM pr_history WHERE is_by_bot) bots RIGHT ANTI JOIN file_changes f ON f.merge_sha = bots.merge_sha
LEFT JOIN backported b ON b.merge_sha = f.merge_sha
WHERE f.class = 'source'
    AND f.branch IN (SELECT branch FROM branches WHERE is_trunk)
    AND f.merged_at > (SELECT max(as_of) FROM branches) - INTERVAL '1 year'
GROUP BY f.path ORDER BY changes DESC, lines DESC, f.path LIMIT 8;
