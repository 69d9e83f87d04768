-- An issue belongs to the trunk, and a pull request to the branch that it targets.
SELECT t.* FROM granted b RIGHT SEMI JOIN shared t ON coalesce(b.branch = t.base_branch, b.is_trunk)
