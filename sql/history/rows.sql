-- The newest of `touches`, with their issues and what people wrote on the file.

CREATE TEMP TABLE asked_changes AS
SELECT
    c.pr_number, c.merge_sha, c.merged_at, c.title, c.author, c.labels, c.linked_issues, c.branch, c.first_release,
    t.path, t.status, t.additions, t.deletions, c.body, c.ordinal
FROM touches t JOIN pr_history c ON c.merge_sha = t.merge_sha
ORDER BY c.ordinal DESC, t.path
LIMIT $limit;

-- include: history/annotations.sql

CREATE TEMP TABLE fitting_reviews AS
SELECT DISTINCT r.* FROM asked_changes c JOIN people_reviews r ON r.merge_sha = c.merge_sha
WHERE coalesce(r.path = c.path OR starts_with(r.path, concat(c.path, '/')), true);

-- include: history/reviews.sql

CREATE TEMP TABLE epistemic AS SELECT 'lower_bound' AS epistemic FROM skipped;

SELECT c.* EXCLUDE (body, ordinal), m.marks, i.issues, r.reviews
FROM asked_changes c
LEFT JOIN change_marks m ON m.merge_sha = c.merge_sha
LEFT JOIN change_issues i ON i.merge_sha = c.merge_sha
LEFT JOIN change_reviews r ON r.merge_sha = c.merge_sha
ORDER BY c.ordinal DESC, c.path;
