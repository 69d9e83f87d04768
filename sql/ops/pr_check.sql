-- The pull requests and changes that are most like a draft.
--
-- needs: draft, draft_branch, draft_issues, draft_record, draft_terms, similar_pulls, $commit, $unread_file_pattern
-- gives: result (one row for each similar pull request or change, best first)

-- include: duplicates/draft.sql
-- include: duplicates/draft_closings.sql
-- include: duplicates/matches.sql
-- include: duplicates/scores.sql
-- include: duplicates/skipped.sql
-- include: duplicates/verdict.sql (matches = similar_pulls)
-- include: shared/constants/unread_file.sql

CREATE TEMP TABLE skipped WITH (role = 'skipped') AS
SELECT 'edits_of_some_files' AS leg, 'file_unreadable' AS cause
FROM draft_branch WHERE regexp_like(diff, $unread_file_pattern)
UNION ALL
SELECT 'changes_of_its_base_branch', 'not_ingested' FROM draft WHERE is_for_other_branch
UNION ALL
SELECT 'files_of_the_draft', 'paths_maybe_cut'
FROM draft_record p CROSS JOIN draft_branch b WHERE (p.is_files_cut OR p.files IS NULL) AND b.diff IS NULL;

CREATE TEMP TABLE notes WITH (role = 'notes') AS
SELECT concat('The draft is "', title, '", as committed. Files: ', coalesce(cardinality(paths), 0), '.') AS note
FROM draft WHERE $commit IS NOT NULL
UNION ALL
SELECT 'A title alone is never a duplicate; add --path, --issue or --diff-file.'
FROM draft CROSS JOIN (SELECT count(*) AS keys FROM draft_issues) WHERE paths IS NULL AND keys = 0
UNION ALL
SELECT 'The title has no word to compare.'
FROM draft CROSS JOIN (SELECT count(*) AS words FROM draft_terms WHERE field = 'title')
WHERE title IS NOT NULL AND words = 0
UNION ALL
SELECT 'A score is likeness of words, files and edits, not proof.';

SELECT * EXCLUDE (rank) FROM similar_pulls ORDER BY rank;
