-- The CI runs that began in each period. The lake has only the latest attempt of a run.
--
-- gives: result (one row for each period and span)

WITH
-- include: dashboard/pulls/shared/read_periods.sql (table = builds)
-- include: dashboard/pulls/shared/runs.sql
counts AS (
    SELECT
        p.unit, p.start, p.is_span, p.is_whole, p.is_whole OR count(r.started_at) > 0 AS is_read, count(r.started_at) AS runs,
        count(*) FILTER (WHERE r.is_passed) AS passed, count(*) FILTER (WHERE r.is_failed) AS failed,
        sum(CAST(r.attempt > 1 AS INT)) AS run_again, median(r.hours) AS median_run_hours
    FROM read_periods p LEFT JOIN runs r ON r.started_at >= p.start AND r.started_at < p.until
    GROUP BY 1, 2, 3, 4
)
SELECT
    unit, start, is_span, is_whole, CASE WHEN is_read THEN runs END AS runs, CASE WHEN is_read THEN passed END AS passed,
    CASE WHEN is_read THEN failed END AS failed, run_again, median_run_hours
FROM counts ORDER BY 1, 3, 2;
