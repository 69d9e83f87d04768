-- How much was read of each table that the page rests on. A lake that has no `coverage` yet has no metrics either.
--
-- gives: extents (one row for each repository and table)

extents AS (
    SELECT
        r.repo, t.table_name, coalesce(c.status, 'unread') AS status, c.since, c.read_at,
        CASE
            WHEN c.status IS NULL THEN 'not_made'
            WHEN coalesce(c.cause, 'period') = 'period' AND c.read_at < r.as_of - INTERVAL '1 day' THEN 'forge_stale'
            ELSE c.cause
        END AS cause
    FROM (SELECT repo, max(as_of) AS as_of FROM branches GROUP BY repo) r
    CROSS JOIN (VALUES ('pr_metrics'), ('gh_items'), ('pr_reviewers'), ('hunks'), ('builds')) t (table_name)
    LEFT JOIN coverage c ON c.repo = r.repo AND c.table_name = t.table_name
),
