-- The merged fixes that say something about the bug.
--
-- A fix's `role` is `own` if the caller named it or its issue. With neither named, issues that read like the report
-- are looked up: the fix of a duplicate is `borrowed`, and that of any other is `related`.
--
-- needs: asked_issue, bug_report, closings, given_fix, issues, similar_issues, $fix_commit, $fix_pr, $issue
-- needs: $shown_sha_length
-- gives: draft_issue (the report's text, or no row if there is no need to look for similar issues)
-- gives: asked_changes (one row for each merged change, if some issue is known)
-- gives: fixes (one row for the given fix, or for the first fix of each known issue)

-- include: regressions/report.sql
-- include: duplicates/issues.sql
-- include: shared/closings.sql
-- include: shared/constants/shown_sha.sql

-- How many of the most similar issues count.
SET max_known_issues = 5;

CREATE TEMP TABLE draft_issue AS
SELECT text FROM bug_report CROSS JOIN (SELECT 1 FROM issues LIMIT 1)
WHERE $issue IS NULL AND $fix_pr IS NULL AND $fix_commit IS NULL;

CREATE TEMP TABLE known_issues AS
SELECT key, 'own' AS role FROM asked_issue WHERE $fix_pr IS NULL AND $fix_commit IS NULL
UNION ALL
SELECT key, CASE WHEN is_same AND rank = 1 THEN 'borrowed' ELSE 'related' END
FROM similar_issues WHERE verdict <> 'none' AND rank <= $max_known_issues;

CREATE TEMP TABLE asked_changes AS
SELECT c.merge_sha, c.pr_number, c.title, c.body, c.linked_issues
FROM (SELECT 1 FROM known_issues LIMIT 1) CROSS JOIN pr_history c;

CREATE TEMP TABLE fixes AS
WITH
named AS (
    SELECT merge_sha, NULL AS key, 'own' AS role FROM given_fix
    UNION ALL
    SELECT c.merge_sha, k.key, k.role FROM known_issues k JOIN closings c ON c.key = k.key AND NOT c.is_mention
)
SELECT n.*, c.year, c.branch, c.ordinal, c.merged_at,
    CASE WHEN c.pr_number IS NULL THEN left(c.merge_sha, $shown_sha_length) ELSE concat('#', c.pr_number) END AS name
FROM named n JOIN pr_history c ON c.merge_sha = n.merge_sha
QUALIFY row_number() OVER (PARTITION BY n.key ORDER BY c.merged_at, c.ordinal) = 1;
