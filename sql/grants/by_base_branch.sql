-- For a table with a `base_branch`: a pull request belongs to the branch that it targets, and an issue to the trunk.
--
-- needs: granted
-- gives: result (each row of the table that the caller may read)

SELECT t.* FROM granted b RIGHT SEMI JOIN shared t ON coalesce(b.branch = t.base_branch, b.is_trunk)
