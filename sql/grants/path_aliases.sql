-- A lineage is named after its first path, which has to be a granted one.
SELECT t.repo, t.path, min(t.path) OVER (PARTITION BY t.lineage) AS lineage
FROM shared t LEFT SEMI JOIN (SELECT path FROM file_changes UNION SELECT old_path FROM file_changes UNION SELECT path FROM files) f ON f.path = t.path
