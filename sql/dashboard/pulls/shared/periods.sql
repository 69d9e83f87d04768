-- The last 26 weeks, 12 months and 12 quarters, in UTC. The last of each is the one with the newest change or pull request.
--
-- gives: periods (one row for each period, and one with `is_span` for all those of a unit)

newest AS (
    SELECT max(at) AS at FROM (
        SELECT max(as_of) AS at FROM branches
        UNION ALL
        SELECT max(coalesce(closed_at, opened_at)) AS at FROM pr_metrics WHERE opened_at IS NOT NULL
    )
),
units (unit, step, reach) AS (
    VALUES ('week', INTERVAL '7 days', INTERVAL '175 days'), ('month', INTERVAL '1 month', INTERVAL '11 months'),
        ('quarter', INTERVAL '3 months', INTERVAL '33 months')
),
last_periods AS (
    SELECT u.*, n.at AS newest, CAST(
        CASE u.unit WHEN 'week' THEN date_trunc('week', n.at) WHEN 'month' THEN date_trunc('month', n.at) ELSE date_trunc('quarter', n.at) END
        AS DATE
    ) AS start
    FROM newest n CROSS JOIN units u WHERE n.at IS NOT NULL
),
-- The first day of each period, and the day after the last period.
edges AS (SELECT unit, newest, generate_series(start - reach, start + step, step) AS days FROM last_periods),
periods AS (
    SELECT unit, newest, start, until, coalesce(is_span, false) AS is_span FROM (
        SELECT
            unit, newest, unnest(array_prepend(days[1], array_pop_back(days))) AS start,
            unnest(array_prepend(days[-1], array_pop_front(days))) AS until, unnest([true]) AS is_span
        FROM edges
    )
),
