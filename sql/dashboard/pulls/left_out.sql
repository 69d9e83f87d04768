-- What was merged in each period, and is in no other figure. A push is a person's change that has no pull request's
-- number, is no backport, and is not on a fork's upstream branch.
--
-- gives: result (one row for each period and span)

WITH
-- include: dashboard/pulls/shared/periods.sql
others AS (
    SELECT merged_at, CASE WHEN is_backport THEN 'backport' ELSE 'bot' END AS kind
    FROM pr_metrics WHERE state = 'merged' AND (is_bot OR is_backport)
    UNION ALL
    SELECT c.merged_at, 'push' AS kind
    FROM branches b JOIN pr_history c ON c.repo = b.repo AND c.branch = b.branch
    WHERE b.is_upstream IS NOT TRUE AND c.pr_number IS NULL AND c.upstream_pr IS NULL AND NOT c.is_by_bot AND NOT c.is_backport
)
SELECT
    p.unit, p.start, p.is_span, count(*) FILTER (WHERE o.kind = 'backport') AS backports,
    count(*) FILTER (WHERE o.kind = 'bot') AS by_bots, count(*) FILTER (WHERE o.kind = 'push') AS pushes
FROM periods p LEFT JOIN others o ON o.merged_at >= p.start AND o.merged_at < p.until
GROUP BY 1, 2, 3 ORDER BY 1, 3, 2;
