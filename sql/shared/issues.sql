-- The issues of GitHub and of every linked tracker. If two have the same key, the tracker listed first wins.
--
-- needs: $forge_precedence
-- gives: issues (one row for each issue key)

CREATE TEMP TABLE issues AS
SELECT * EXCLUDE (preference) FROM (
    SELECT *, row_number() OVER (PARTITION BY key ORDER BY precedence) AS preference
    FROM (
        SELECT
            tracker, precedence, upper(key) AS key, title, body, state, labels, fix_versions, fixed_by, closed_at, url
        FROM tracker_items WHERE kind = 'issue'
        UNION ALL
        SELECT
            'github', $forge_precedence, CAST(number AS VARCHAR), title, body, state, labels, NULL, NULL, closed_at, url
        FROM gh_items WHERE kind = 'issue'
    )
)
WHERE preference = 1;
