-- For a table of what was said or done in pull requests: a row belongs to the branch that its pull request targets.
--
-- needs: granted
-- gives: result (each row of the table that the caller may read)

SELECT t.* FROM (
    SELECT i.number FROM granted b JOIN gh_items i ON coalesce(b.branch = i.base_branch, b.is_trunk)
) i RIGHT SEMI JOIN shared t ON t.pr_number = i.number
