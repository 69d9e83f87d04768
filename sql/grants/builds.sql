-- Another branch may have built a granted commit.
SELECT t.* FROM granted b RIGHT SEMI JOIN (SELECT t.* FROM shared t LEFT SEMI JOIN commits c ON c.sha = t.sha) t
    ON coalesce(b.branch = t.head_branch, b.is_trunk)
