-- The changes merged in each of the last 26 weeks. The trunk's count leaves out bots. That of the branches is
-- mostly of backports, so it keeps the bots that make them.
-- Weeks count back from the newest change, so that the last one is whole.
--
-- gives: result (one row for each week)

WITH
newest AS (SELECT CAST(CAST(max(as_of) AS DATE) AS INT) AS last_day FROM branches),
merged AS (
    SELECT (n.last_day - CAST(CAST(c.merged_at AS DATE) AS INT)) / 7 AS weeks_ago, b.is_trunk
    FROM newest n CROSS JOIN branches b JOIN pr_history c ON c.branch = b.branch
    WHERE b.is_upstream IS NOT TRUE AND (NOT b.is_trunk OR c.is_by_bot IS NOT TRUE)
)
SELECT
    CAST(n.last_day - CAST(7 * w.value + 6 AS INT) AS DATE) AS week,
    count(*) FILTER (WHERE m.is_trunk) AS on_trunk,
    count(*) FILTER (WHERE NOT m.is_trunk) AS on_branches
FROM newest n CROSS JOIN generate_series(0, 25) w LEFT JOIN merged m ON m.weeks_ago = w.value
WHERE n.last_day IS NOT NULL
GROUP BY 1 ORDER BY 1;
