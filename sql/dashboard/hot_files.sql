-- The eight source files that changed most often on the trunk in the last year, and how many of those changes have
-- a recorded backport.
--
-- gives: result (one row for each file)

SELECT f.path, count(*) AS changes, count(b.merge_sha) AS backported, sum(f.additions + f.deletions) AS lines
FROM file_changes f LEFT JOIN (SELECT DISTINCT merge_sha FROM backports) b ON b.merge_sha = f.merge_sha
WHERE f.class = 'source'
    AND f.branch IN (SELECT branch FROM branches WHERE is_trunk)
    AND f.merged_at > (SELECT max(as_of) FROM branches) - INTERVAL '1 year'
GROUP BY f.path ORDER BY changes DESC, lines DESC, f.path LIMIT 8;
