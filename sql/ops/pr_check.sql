-- The pull requests and changes that are most like a draft.

-- include: duplicates/draft.sql
-- include: shared/issues.sql

CREATE TEMP TABLE asked_changes AS
SELECT c.merge_sha, c.pr_number, c.title, c.body, c.linked_issues FROM (SELECT 1 FROM draft_issues LIMIT 1) CROSS JOIN pr_history c;

-- include: shared/closings.sql
-- include: duplicates/pulls.sql
-- include: duplicates/scores.sql
-- include: duplicates/verdict.sql with alike=alike_pulls

CREATE TEMP TABLE skipped AS
SELECT 'edits_of_some_files' AS leg, 'file_unreadable' AS cause FROM own_branch WHERE regexp_like(diff, '(?m)^unread file$')
UNION ALL
SELECT 'changes_of_its_base_branch', 'not_ingested' FROM draft WHERE is_for_other_branch
UNION ALL
SELECT 'files_of_the_draft', 'paths_maybe_cut' FROM own_pull p CROSS JOIN own_branch b WHERE (p.is_files_cut OR p.files IS NULL) AND b.diff IS NULL;

CREATE TEMP TABLE notes AS
SELECT concat('The draft is "', title, '", as committed. Files: ', coalesce(cardinality(paths), 0), '.') AS note FROM draft WHERE $commit IS NOT NULL
UNION ALL
SELECT 'A title alone is never a duplicate; add --path, --issue or --diff-file.' FROM draft CROSS JOIN (SELECT count(*) AS keys FROM draft_issues) WHERE paths IS NULL AND keys = 0
UNION ALL
SELECT 'The title has no word to compare.' FROM draft CROSS JOIN (SELECT count(*) AS words FROM draft_terms WHERE field = 'title') WHERE title IS NOT NULL AND words = 0
UNION ALL
SELECT 'A score is likeness of words, files and edits, not proof.';

SELECT * EXCLUDE (place) FROM alike_pulls ORDER BY place;
