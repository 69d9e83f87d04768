-- The records of every tracker. Where two have one key, the primary's counts.
CREATE TEMP TABLE issues AS
SELECT * EXCLUDE (preference) FROM (
    SELECT *, row_number() OVER (PARTITION BY key ORDER BY precedence) AS preference
    FROM (
        SELECT tracker, precedence, upper(key) AS key, title, body, state, labels, fix_versions, fixed_by, closed_at, url
        FROM tracker_items WHERE kind = 'issue'
        UNION ALL
        SELECT 'github', $forge_precedence, CAST(number AS VARCHAR), title, body, state, labels, NULL, NULL, closed_at, url
        FROM gh_items WHERE kind = 'issue'
    )
)
WHERE preference = 1;
