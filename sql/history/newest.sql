-- Picks the newest of `touches` to list, and the review comments on the file or folder that each touched.
--
-- needs: human_reviews, skipped, touches, $limit
-- gives: asked_changes (one row for each listed change and path)
-- gives: relevant_reviews (one row for each comment to choose from)

-- include: history/annotations.sql

CREATE TEMP TABLE asked_changes AS
SELECT
    c.pr_number, c.merge_sha, c.merged_at, c.title, c.author, c.labels, c.linked_issues, c.branch, c.first_release,
    t.path, t.status, t.additions, t.deletions, c.body, c.ordinal
FROM touches t JOIN pr_history c ON c.merge_sha = t.merge_sha
ORDER BY c.ordinal DESC, t.path
LIMIT $limit;

CREATE TEMP TABLE relevant_reviews AS
SELECT DISTINCT r.* FROM asked_changes c JOIN human_reviews r ON r.merge_sha = c.merge_sha
WHERE coalesce(r.path = c.path OR starts_with(r.path, concat(c.path, '/')), true);

-- If a part of the history was skipped, there may be more changes than are listed.
CREATE TEMP TABLE epistemic WITH (role = 'epistemic') AS SELECT 'lower_bound' AS epistemic FROM skipped;
