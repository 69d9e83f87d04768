-- The CI runs, whoever started them. One that was cancelled, was skipped or has not ended neither passed nor failed.
--
-- gives: runs (one row for each)

judged_runs AS (
    SELECT *,
        lower(status) IN ('success', 'passed') AS is_passed,
        lower(status) IN ('failure', 'failed', 'timed_out', 'startup_failure') AS is_failed
    FROM builds
),
runs AS (
    SELECT
        repo, name, started_at, attempt, is_passed, is_failed,
        CASE WHEN is_passed OR is_failed THEN (to_unixtime(ended_at) - to_unixtime(coalesce(attempt_started_at, started_at))) / 3600.0 END
            AS hours
    FROM judged_runs
),
