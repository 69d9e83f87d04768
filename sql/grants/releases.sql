SELECT t.* FROM granted b RIGHT SEMI JOIN shared t ON t.branch = b.branch
