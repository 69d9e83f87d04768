-- The days from a change's merge to that of its recorded backport, over the last year.
-- What a fork takes from its upstream is no backport of its own, and neither is what the upstream takes.
--
-- gives: result (one row for each release branch that took a backport)

WITH
waits AS (
    -- A backport may be merged just before its original.
    SELECT branch, greatest(to_unixtime(min(backported_at)) - to_unixtime(min(merged_at)), 0) / 86400.0 AS days
    FROM backports
    WHERE backported_at > (SELECT max(as_of) FROM branches) - INTERVAL '1 year'
        AND branch IN (SELECT branch FROM branches WHERE NOT is_trunk AND is_upstream IS NOT TRUE)
        AND merge_sha NOT IN (SELECT c.merge_sha FROM branches b JOIN pr_history c ON c.branch = b.branch WHERE b.is_upstream)
    GROUP BY branch, merge_sha
)
SELECT
    branch, count(*) AS backports,
    round(median(days), 3) AS median_days,
    count(*) FILTER (WHERE days <= 1) AS in_a_day,
    count(*) FILTER (WHERE days > 1 AND days <= 7) AS in_a_week,
    count(*) FILTER (WHERE days > 7 AND days <= 30) AS in_a_month,
    count(*) FILTER (WHERE days > 30) AS later
FROM waits GROUP BY branch ORDER BY version_key(branch) DESC, branch;
