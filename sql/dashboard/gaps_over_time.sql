-- The number of wanted fixes that were open on each branch, on each day of the last year.
-- With two or more stored reports, the counts are theirs. Otherwise they are `derived` from the present report: a fix
-- is open from its merge until that of its backport. Fixes from before the report's time range are then not counted.
--
-- gives: result (one row for each day and branch)

WITH
stored AS (
    SELECT
        day, branch,
        count(*) FILTER (WHERE tier = 'wanted' AND verdict IN ('gap', 'unknown', 'pending') AND dismissed IS NULL)
            AS open_fixes
    FROM backport_gaps GROUP BY day, branch
),
stored_days AS (SELECT count(DISTINCT day) >= 2 AS is_stored, max(day) AS last_day FROM backport_gaps),
open_periods AS (
    SELECT
        g.branch, CAST(g.merged_at AS DATE) AS opened_on, CAST(b.merged_at AS DATE) AS closed_on,
        g.verdict IN ('gap', 'unknown', 'pending') AND g.dismissed IS NULL AS is_open,
        g.verdict = 'covered' AS is_covered,
        min(CAST(g.merged_at AS DATE)) OVER () AS first_day
    -- `matrix.sql` makes the same call, so a server computes the report once for both.
    FROM backport_gaps(scope => 'fixes') g LEFT JOIN pr_history b ON b.merge_sha = g.backport_sha
    WHERE g.tier = 'wanted'
),
days AS (
    SELECT CAST(CAST(CAST(as_of AS DATE) AS INT) - CAST(value AS INT) AS DATE) AS day
    FROM (SELECT max(as_of) AS as_of FROM branches) CROSS JOIN generate_series(0, 365)
),
derived AS (
    SELECT
        d.day, p.branch,
        count(*) FILTER (WHERE p.opened_on <= d.day AND (p.is_open OR (p.is_covered AND p.closed_on > d.day)))
            AS open_fixes
    FROM days d JOIN open_periods p ON d.day >= p.first_day
    GROUP BY d.day, p.branch
)
SELECT day, branch, open_fixes, 'stored' AS source FROM stored CROSS JOIN stored_days
WHERE is_stored AND CAST(last_day AS INT) - CAST(day AS INT) <= 365
UNION ALL
SELECT day, branch, open_fixes, 'derived' FROM derived CROSS JOIN stored_days WHERE NOT is_stored
ORDER BY day, branch;
