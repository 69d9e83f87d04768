-- Only paths that a granted branch has, or once had, are readable. A lineage is named after one of its paths, which may
-- be hidden, so it is named again after the first readable one.
--
-- gives: result (each row of `path_aliases` that the caller may read)

SELECT t.repo, t.path, min(t.path) OVER (PARTITION BY t.lineage) AS lineage
FROM shared t
LEFT SEMI JOIN (SELECT path FROM file_changes UNION SELECT old_path FROM file_changes UNION SELECT path FROM files) f
    ON f.path = t.path
