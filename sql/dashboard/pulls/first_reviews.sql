-- How long the pull requests that got their first review in each period had waited for it.
--
-- gives: result (one row for each period and span)

WITH
-- include: dashboard/pulls/shared/read_periods.sql (table = pr_reviewers)
-- include: dashboard/pulls/shared/reviewed.sql
waits AS (SELECT first_review_at AS at, hours_to_first_review AS hours FROM reviewable WHERE coalesce(first_review_at >= since, true))
SELECT
    p.unit, p.start, p.is_span, p.is_whole, CASE WHEN p.is_whole OR count(w.at) > 0 THEN count(w.at) END AS first_reviewed,
    median(w.hours) AS median_hours_to_first_review,
    percentile_cont(0.9) WITHIN GROUP (ORDER BY w.hours) AS p90_hours_to_first_review
FROM read_periods p LEFT JOIN waits w ON w.at >= p.start AND w.at < p.until
GROUP BY 1, 2, 3, 4 ORDER BY 1, 3, 2;
