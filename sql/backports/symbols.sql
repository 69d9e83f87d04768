-- Says whether each branch defines the function around each edit. The code index answers if it knows the function
-- from the fix's own branch. Otherwise `hunk_presence` does, from the layout of the text.
--
-- needs: fixes, edits, tip_presence, $depth
-- gives: symbol_presence (one row for each edit and branch at depth `symbol`, and none at other depths)

CREATE TEMP TABLE symbol_presence AS
WITH
indexed_symbols AS (
    SELECT f.branch, f.path, f.parsed, s.name
    FROM (SELECT DISTINCT symbol FROM edits WHERE $depth = 'symbol') e JOIN symbols s ON s.name = e.symbol
    JOIN file_stats f ON f.blob_id = s.blob_id AND f.class = 'source'
),
symbol_paths AS (SELECT branch, name, array_agg(DISTINCT path) AS paths FROM indexed_symbols GROUP BY branch, name),
parsed_files AS (SELECT branch, path FROM file_stats WHERE parsed = 'whole' AND $depth = 'symbol')
SELECT t.edit, t.branch,
    CASE
        WHEN array_has(on_branch.paths, t.path) THEN true
        -- The name is in another file. It is the same function if only one file of the fix's branch has that name.
        WHEN cardinality(on_branch.paths) > 0 AND cardinality(on_source.paths) = 1 THEN true
        -- The index knows the function, and read all of the branch's file without finding it.
        WHEN array_has(on_source.paths, e.path) AND p.path IS NOT NULL THEN false
        ELSE t.path IS NOT NULL AND coalesce(t.symbol_found, true)
    END AS is_defined
FROM fixes f JOIN edits e ON e.merge_sha = f.merge_sha JOIN tip_presence t ON t.edit = e.edit AND $depth = 'symbol'
LEFT JOIN symbol_paths on_branch ON on_branch.branch = t.branch AND on_branch.name = e.symbol
LEFT JOIN symbol_paths on_source ON on_source.branch = f.source_branch AND on_source.name = e.symbol
LEFT JOIN parsed_files p ON p.branch = t.branch AND p.path = t.path;
