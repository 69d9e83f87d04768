-- A pull request belongs to its branch. It loses its first release if that is a tag of a hidden branch, and its author's
-- name if only a hidden commit has that.
--
-- needs: granted
-- gives: result (each row of `pr_metrics` that the caller may read)

SELECT t.* REPLACE (
    r.tag AS first_release, CASE WHEN r.tag IS NOT NULL THEN t.released_at END AS released_at,
    CASE WHEN r.tag IS NOT NULL THEN t.hours_to_release END AS hours_to_release,
    coalesce(n.author, t.author_login) AS author
)
FROM (SELECT t.* FROM granted b RIGHT SEMI JOIN shared t ON b.branch = t.base_branch) t
LEFT JOIN (SELECT r.tag FROM granted b JOIN releases r ON r.branch = b.branch) r ON t.first_release = r.tag
LEFT JOIN (SELECT DISTINCT author FROM commits) n ON n.author = t.author
