-- What the page lacks, and why.
--
-- gives: result (one row for each table and cause, however many repositories share them)

WITH
-- include: dashboard/pulls/shared/extents.sql
lacking AS (SELECT * FROM extents WHERE cause IS NOT NULL)
SELECT table_name, status, cause, max(since) AS since, count(*) AS repos, min(repo) AS first_repo
FROM lacking GROUP BY 1, 2, 3 ORDER BY 1, 2, 3;
