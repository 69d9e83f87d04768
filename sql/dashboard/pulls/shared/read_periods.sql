-- Says of each period whether a table was read for all of it, in every repository. Only then is a count of none a zero.
--
-- takes: table (the table)
-- gives: read_periods (the rows of `periods`, with `is_whole`)

-- include: dashboard/pulls/shared/periods.sql
-- include: dashboard/pulls/shared/extents.sql
read_periods AS (
    SELECT
        p.unit, p.start, p.until, p.is_span,
        bool_and(coalesce(e.since <= p.start, true) AND (
            coalesce(e.cause, 'period') = 'period' OR (e.cause = 'forge_stale' AND e.read_at >= p.until)
        )) AS is_whole
    FROM periods p CROSS JOIN extents e WHERE e.table_name = '{{table}}'
    GROUP BY 1, 2, 3, 4
),
