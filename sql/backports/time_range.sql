-- The time range of a report.
--
-- needs: policies, asked_start, $window, $days, $has_days, $check, $is_one_of_all
-- gives: time_range (one row; `is_bound` if the caller gave it, so that nothing older is listed)

-- include: backports/asked_start.sql

CREATE TEMP TABLE time_range AS
SELECT
    coalesce(a.since, p.as_of - $window) AS since, p.as_of, a.reach, a.is_fork, a.since IS NOT NULL OR $has_days AS is_bound,
    -- The start for the changes that a branch inherited.
    CASE WHEN a.is_fork THEN greatest(a.since, p.as_of - $days) ELSE coalesce(a.since, p.as_of - $window) END
        AS inherited_since
FROM asked_start a CROSS JOIN policies p WHERE p.is_trunk;

CREATE TEMP TABLE refuse_empty_range WITH (role = 'refusal') AS
SELECT
    concat(
        'the newest change is of ', to_char(as_of, '%Y-%m-%d'),
        ', so there is nothing to check; give an earlier --since') AS message,
    'bad_request' AS code
FROM time_range WHERE $check AND since > as_of AND NOT $is_one_of_all;

CREATE TEMP TABLE notes_range WITH (role = 'notes') AS
SELECT concat(
    'Covers the changes since ', CASE WHEN is_fork THEN 'each branch forked' ELSE to_char(since, '%Y-%m-%d') END,
    CASE WHEN NOT is_bound THEN ', and any older wanted fix that is still open' END,
    '. The newest in the lake is of ', to_char(as_of, '%Y-%m-%d'), '.') AS note
FROM time_range;
