SELECT t.* FROM granted b RIGHT SEMI JOIN shared t ON b.is_trunk
