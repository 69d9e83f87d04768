-- The rows of a history: `asked_changes`, newest first, with their marks, issues and review comments.
--
-- needs: asked_changes, change_issues, change_marks, change_reviews
-- gives: result (one row for each listed change and path)

-- include: history/annotations.sql
-- include: history/reviews.sql

SELECT c.* EXCLUDE (body, ordinal), m.marks, i.issues, r.reviews
FROM asked_changes c
LEFT JOIN change_marks m ON m.merge_sha = c.merge_sha
LEFT JOIN change_issues i ON i.merge_sha = c.merge_sha
LEFT JOIN change_reviews r ON r.merge_sha = c.merge_sha
ORDER BY c.ordinal DESC, c.path;
