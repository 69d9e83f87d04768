-- For depth `symbol`: whether each branch defines the function around each edit. The code index
-- answers where it knows the function from the fix's own branch, and else the text's layout does.
CREATE TEMP TABLE at_symbol AS
WITH
definitions AS (
    SELECT f.branch, f.path, f.parsed, s.name
    FROM (SELECT DISTINCT symbol FROM edits WHERE $depth = 'symbol') e JOIN symbols s ON s.name = e.symbol
    JOIN file_stats f ON f.blob_id = s.blob_id AND f.class = 'source'
),
places AS (SELECT branch, name, array_agg(DISTINCT path) AS paths FROM definitions GROUP BY branch, name),
parsed AS (SELECT branch, path FROM file_stats WHERE parsed = 'whole' AND $depth = 'symbol')
SELECT t.edit, t.branch,
    CASE
        WHEN array_has(p.paths, t.path) THEN true
        -- It has moved, if no other function of the fix's branch has its name.
        WHEN cardinality(p.paths) > 0 AND cardinality(own.paths) = 1 THEN true
        WHEN array_has(own.paths, e.path) AND w.path IS NOT NULL THEN false
        ELSE t.path IS NOT NULL AND coalesce(t.symbol_found, true)
    END AS is_defined
FROM fixes f JOIN edits e ON e.merge_sha = f.merge_sha JOIN at_tip t ON t.edit = e.edit AND $depth = 'symbol'
LEFT JOIN places p ON p.branch = t.branch AND p.name = e.symbol
LEFT JOIN places own ON own.branch = f.source_branch AND own.name = e.symbol
LEFT JOIN parsed w ON w.branch = t.branch AND w.path = t.path;
