-- The review load of each period. A person's work on one pull request is one review, at the time when it began.
--
-- gives: result (one row for each period and span)

WITH
-- include: dashboard/pulls/shared/read_periods.sql (table = pr_reviewers)
-- include: dashboard/pulls/shared/reviewed.sql
loads AS (
    SELECT p.unit, p.start, p.is_span, p.is_whole, r.reviewer_login, count(r.reviewer_login) AS reviews
    FROM read_periods p LEFT JOIN reviewed r ON r.first_review_at >= p.start AND r.first_review_at < p.until
    GROUP BY 1, 2, 3, 4, 5
)
SELECT
    unit, start, is_span, is_whole,
    CASE WHEN is_whole OR sum(reviews) > 0 THEN sum(reviews) END AS reviews,
    CASE WHEN is_whole OR sum(reviews) > 0 THEN count(reviewer_login) END AS reviewers,
    CASE WHEN is_whole OR sum(reviews) > 0 THEN max(reviews) END AS by_busiest_reviewer
FROM loads GROUP BY 1, 2, 3, 4 ORDER BY 1, 3, 2;
