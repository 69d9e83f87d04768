-- A review belongs to its pull request's branch. It loses the reviewer's name if only a hidden commit has that.
--
-- needs: granted
-- gives: result (each row of `pr_reviewers` that the caller may read)

SELECT t.* REPLACE (coalesce(n.author, t.reviewer_login) AS reviewer)
FROM (SELECT t.* FROM granted b RIGHT SEMI JOIN shared t ON b.branch = t.base_branch) t
LEFT JOIN (SELECT DISTINCT author FROM commits) n ON n.author = t.reviewer
