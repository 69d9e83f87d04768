-- The eight workflows or jobs that failed most often in each span.
--
-- gives: result (one row for each unit and such workflow)

WITH
-- include: dashboard/pulls/shared/periods.sql
-- include: dashboard/pulls/shared/runs.sql
counts AS (
    SELECT
        p.unit, r.repo, r.name, count(*) AS runs, count(*) FILTER (WHERE r.is_passed) AS passed,
        count(*) FILTER (WHERE r.is_failed) AS failed, median(r.hours) AS median_run_hours
    FROM periods p JOIN runs r ON r.started_at >= p.start AND r.started_at < p.until
    WHERE p.is_span GROUP BY 1, 2, 3
)
SELECT * FROM counts QUALIFY row_number() OVER (PARTITION BY unit ORDER BY failed DESC, runs DESC, repo, name) <= 8
ORDER BY unit, failed DESC, runs DESC, repo, name;
