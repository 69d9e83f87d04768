-- The pull requests that were merged in each period: their lead time, their size and their authors.
-- `timed`, `with_parts` and `sized` say how many of them a figure rests on. With none, the figure is null.
--
-- gives: result (one row for each period and span)

WITH
-- include: dashboard/pulls/shared/periods.sql
-- include: dashboard/pulls/shared/merged.sql
firsts AS (SELECT *, merged_at = min(merged_at) OVER (PARTITION BY person) AS is_first FROM merged)
SELECT
    p.unit, p.start, p.is_span, p.newest, count(m.merged_at) AS merged,
    count(DISTINCT m.person) AS authors, count(DISTINCT CASE WHEN m.is_first THEN m.person END) AS new_authors,

    count(m.lead_hours) AS timed, median(m.lead_hours) AS median_lead_hours,
    percentile_cont(0.9) WITHIN GROUP (ORDER BY m.lead_hours) AS p90_lead_hours,

    count(*) FILTER (WHERE m.has_parts) AS with_parts,
    sum(CASE WHEN m.has_parts THEN CAST(m.is_merged_without_approval AS INT) END) AS without_approval,
    avg(CASE WHEN m.has_parts THEN m.draft_hours END) AS mean_draft_hours,
    avg(CASE WHEN m.has_parts THEN m.waiting_hours END) AS mean_waiting_hours,
    avg(CASE WHEN m.has_parts THEN m.review_hours END) AS mean_review_hours,
    avg(CASE WHEN m.has_parts THEN m.approved_hours END) AS mean_approved_hours,
    median(CASE WHEN m.has_parts THEN m.draft_hours END) AS median_draft_hours,
    median(CASE WHEN m.has_parts THEN m.waiting_hours END) AS median_waiting_hours,
    median(CASE WHEN m.has_parts THEN m.review_hours END) AS median_review_hours,
    median(CASE WHEN m.has_parts THEN m.approved_hours END) AS median_approved_hours,

    count(m.lines) AS sized, median(m.lines) AS median_lines,
    sum(CAST(m.lines <= 10 AS INT)) AS up_to_10_lines,
    sum(CAST(m.lines > 10 AND m.lines <= 100 AS INT)) AS up_to_100_lines,
    sum(CAST(m.lines > 100 AND m.lines <= 1000 AS INT)) AS up_to_1000_lines,
    sum(CAST(m.lines > 1000 AS INT)) AS over_1000_lines
FROM periods p LEFT JOIN firsts m ON m.merged_at >= p.start AND m.merged_at < p.until
GROUP BY 1, 2, 3, 4 ORDER BY 1, 3, 2;
