-- The twenty repositories in which the most pull requests were merged in each span.
--
-- gives: result (one row for each unit and such repository)

WITH
-- include: dashboard/pulls/shared/periods.sql
-- include: dashboard/pulls/shared/merged.sql
work AS (
    SELECT
        p.unit, m.repo, count(*) AS merged, count(DISTINCT m.person) AS authors, count(m.lead_hours) AS timed,
        median(m.lead_hours) AS median_lead_hours, count(m.lines) AS sized, median(m.lines) AS median_lines
    FROM periods p JOIN merged m ON m.merged_at >= p.start AND m.merged_at < p.until
    WHERE p.is_span GROUP BY 1, 2
)
SELECT * FROM work QUALIFY row_number() OVER (PARTITION BY unit ORDER BY merged DESC, repo) <= 20
ORDER BY unit, merged DESC, repo;
