-- The eight people who reviewed the most pull requests in each span.
--
-- gives: result (one row for each unit and such person)

WITH
-- include: dashboard/pulls/shared/periods.sql
-- include: dashboard/pulls/shared/reviewed.sql
loads AS (
    SELECT
        p.unit, r.reviewer_login AS login, first_value(r.reviewer ORDER BY r.reviewer = r.reviewer_login, r.reviewer) AS name,
        count(*) AS reviews, count(*) FILTER (WHERE r.approvals > 0) AS approved
    FROM periods p JOIN reviewed r ON r.first_review_at >= p.start AND r.first_review_at < p.until
    WHERE p.is_span GROUP BY 1, 2
)
SELECT * FROM loads QUALIFY row_number() OVER (PARTITION BY unit ORDER BY reviews DESC, login) <= 8
ORDER BY unit, reviews DESC, login;
