-- The eight people who had the most pull requests merged in each span.
--
-- gives: result (one row for each unit and such person)

WITH
-- include: dashboard/pulls/shared/periods.sql
-- include: dashboard/pulls/shared/merged.sql
work AS (
    SELECT
        p.unit, m.person, first_value(m.author ORDER BY m.author = m.person, m.author) AS name, count(*) AS merged,
        median(m.lines) AS median_lines
    FROM periods p JOIN merged m ON m.merged_at >= p.start AND m.merged_at < p.until
    WHERE p.is_span AND m.person IS NOT NULL GROUP BY 1, 2
)
SELECT * FROM work QUALIFY row_number() OVER (PARTITION BY unit ORDER BY merged DESC, person) <= 8
ORDER BY unit, merged DESC, person;
