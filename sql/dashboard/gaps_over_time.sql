-- The wanted fixes that were open on each branch, by day. With two stored reports or more, these are
-- their counts. Otherwise they are `derived` from the present report, in which a fix is open from its
-- merge until its backport's; that knows no fix from before the report's window.
WITH
stored AS (
    SELECT
        day, branch,
        count(*) FILTER (WHERE tier = 'wanted' AND verdict IN ('gap', 'unknown', 'pending') AND dismissed IS NULL) AS open_fixes
    FROM backport_gaps GROUP BY day, branch
),
choice AS (SELECT count(DISTINCT day) >= 2 AS is_stored, max(day) AS last_day FROM backport_gaps),
spells AS (
    SELECT
        g.branch, CAST(g.merged_at AS DATE) AS opened_on, CAST(b.merged_at AS DATE) AS closed_on,
        g.verdict IN ('gap', 'unknown', 'pending') AND g.dismissed IS NULL AS is_open, g.verdict = 'covered' AS is_covered,
        min(CAST(g.merged_at AS DATE)) OVER () AS first_day
    -- The matrix makes the same call, so a server works the report out once.
    FROM backport_gaps(scope => 'fixes') g LEFT JOIN pr_history b ON b.merge_sha = g.backport_sha
    WHERE g.tier = 'wanted'
),
days AS (
    SELECT CAST(CAST(CAST(as_of AS DATE) AS INT) - CAST(value AS INT) AS DATE) AS day
    FROM (SELECT max(as_of) AS as_of FROM branches) CROSS JOIN generate_series(0, 365)
),
derived AS (
    SELECT
        d.day, s.branch,
        count(*) FILTER (WHERE s.opened_on <= d.day AND (s.is_open OR (s.is_covered AND s.closed_on > d.day))) AS open_fixes
    FROM days d JOIN spells s ON d.day >= s.first_day
    GROUP BY d.day, s.branch
)
SELECT day, branch, open_fixes, 'stored' AS source FROM stored CROSS JOIN choice
WHERE is_stored AND CAST(last_day AS INT) - CAST(day AS INT) <= 365
UNION ALL
SELECT day, branch, open_fixes, 'derived' FROM derived CROSS JOIN choice WHERE NOT is_stored
ORDER BY day, branch;
