-- The inputs of shared/closings.sql, narrowed to the issues that the draft closes. If it closes none, nothing is read.
--
-- needs: draft_issues, $forge_precedence
-- gives: issues (one row for each issue that the draft closes, with only `key` and `fixed_by`)
-- gives: asked_changes (one row for each merged change, if the draft closes an issue)

-- include: shared/closings.sql

-- As in shared/issues.sql, the tracker listed first wins. That file is not used, since it loads every issue's text.
CREATE TEMP TABLE issues AS
SELECT r.key, r.fixed_by
FROM draft_issues d JOIN (
    SELECT precedence, upper(key) AS key, fixed_by FROM tracker_items WHERE kind = 'issue'
    UNION ALL
    SELECT $forge_precedence, CAST(number AS VARCHAR), NULL FROM gh_items WHERE kind = 'issue'
) r ON r.key = d.key
QUALIFY row_number() OVER (PARTITION BY r.key ORDER BY r.precedence) = 1;

CREATE TEMP TABLE asked_changes AS
SELECT c.merge_sha, c.pr_number, c.title, c.body, c.linked_issues
FROM (SELECT 1 FROM draft_issues LIMIT 1) CROSS JOIN pr_history c;
