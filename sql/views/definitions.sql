-- A symbol at the tip of a branch, with its path and its id.
--
-- gives: result (one row for each branch, file and symbol in it)

SELECT
    f.repo, f.branch, concat(f.path, '::', s.qualified_name) AS id, f.path, f.class, f.language,
    s.name, s.qualified_name, s.kind, s.start_line, s.end_line, s.complexity, s.tokens
FROM file_stats f JOIN symbols s ON s.repo = f.repo AND s.blob_id = f.blob_id
