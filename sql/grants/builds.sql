-- A CI run needs both its commit and its branch to be granted, because a hidden branch may have built a granted commit.
-- A run with no branch belongs to the trunk.
--
-- needs: granted
-- gives: result (each row of `builds` that the caller may read)

SELECT t.* FROM granted b RIGHT SEMI JOIN (SELECT t.* FROM shared t LEFT SEMI JOIN commits c ON c.sha = t.sha) t
    ON coalesce(b.branch = t.head_branch, b.is_trunk)
