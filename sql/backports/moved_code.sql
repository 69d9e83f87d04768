-- Follows code that has moved. When a hunk does not fit its own file on a branch, finds the other source files there
-- that have the hunk's rare lines.
--
-- needs: candidates, edits, tip_files, path_locations, path_lookups, $depth
-- gives: content_locations (one row for each edit, branch and other file that may have its code)

-- A hunk that fits its own file this well has not moved, so the costly search of every file is skipped.
SET located_fit = 0.7;

-- A line is rare if at most this many files of a branch have it. A more common line says nothing about where the
-- code went.
SET rare_line_files = 5;

-- The number of files that `rarity` is told there are. It is fixed, because the weights only rank files for one hunk.
SET rarity_file_count = 1000;

-- How many of the best files are searched for the hunk. Each costs a `hunk_presence` call.
SET max_moved_files = 2;

-- The source edits to search for, each with the branches where its own file does not fit, and the keys of its lines.
-- When this stage is empty, the next one reads no file.
CREATE TEMP TABLE unlocated_edits AS
WITH
located AS (
    SELECT p.edit, p.branch FROM path_lookups l JOIN path_locations p ON p.edit = l.edit AND p.blob_id = l.blob_id
    WHERE l.found['fit'] >= $located_fit AND l.found['state'] <> 'missing' AND coalesce(l.found['symbol_found'], true)
),
source_edits AS (
    SELECT e.edit, c.branch FROM candidates c JOIN edits e ON e.merge_sha = c.merge_sha
    WHERE e.class = 'source' AND e.status <> 'deleted' AND NOT c.is_inherited AND $depth <> 'symbol'
),
unlocated AS (
    SELECT e.edit, array_agg(arrow_cast(e.branch, 'Utf8')) AS branches
    FROM located l RIGHT ANTI JOIN source_edits e ON e.edit = l.edit AND e.branch = l.branch
    GROUP BY e.edit
)
SELECT
    u.edit, u.branches,
    -- The function line in the hunk's `@@` header counts as one of its lines.
    line_keys(concat(split_part(split_part(e.hunk, chr(10), 1), '@@', 3), chr(10), hunk_lines(e.hunk, 'all'))) AS keys
FROM unlocated u JOIN edits e ON e.edit = u.edit;

CREATE TEMP TABLE content_locations AS
WITH
edit_lines AS (SELECT edit, unnest(keys) AS key FROM unlocated_edits),
edit_branches AS (SELECT edit, unnest(branches) AS branch FROM unlocated_edits),
source_files AS (
    SELECT * FROM tip_files WHERE class = 'source' AND branch IN (SELECT branch FROM edit_branches)
),
file_lines AS (
    SELECT b.blob_id, unnest(line_keys(b.text)) AS key
    FROM (SELECT DISTINCT blob_id FROM source_files) f JOIN blobs b ON b.blob_id = f.blob_id
    WHERE b.class = 'source'
),
-- A line that is in very many texts is dropped before it is counted for each branch.
wanted_lines AS (
    SELECT * FROM (
        SELECT l.blob_id, l.key, count(*) OVER (PARTITION BY l.key) AS blob_count
        FROM (SELECT DISTINCT key FROM edit_lines) e JOIN file_lines l ON l.key = e.key
    )
    WHERE blob_count <= $rare_line_files * (SELECT count(*) FROM branches)
),
rare_lines AS (
    SELECT * FROM (
        SELECT f.branch, l.blob_id, l.key, count(*) OVER (PARTITION BY f.branch, l.key) AS file_count
        FROM (SELECT DISTINCT branch, blob_id FROM source_files) f JOIN wanted_lines l ON l.blob_id = f.blob_id
    )
    WHERE file_count <= $rare_line_files
),
blob_scores AS (
    -- Rounded, so that the order of the sum does not break a tie.
    SELECT e.edit, r.branch, r.blob_id, round(sum(rarity(r.file_count, $rarity_file_count)), 6) AS score
    FROM rare_lines r JOIN edit_lines e ON e.key = r.key JOIN edit_branches b ON b.edit = e.edit AND b.branch = r.branch
    GROUP BY e.edit, r.branch, r.blob_id
),
ranked AS (
    SELECT
        s.edit, f.branch, f.path, f.lineage, f.mode, f.blob_id,
        row_number() OVER (PARTITION BY s.edit, f.branch ORDER BY s.score DESC, f.path) AS preference
    FROM source_files f JOIN blob_scores s ON s.branch = f.branch AND s.blob_id = f.blob_id
)
SELECT r.edit, r.branch, r.path, r.lineage, r.mode, r.blob_id
FROM path_locations p RIGHT ANTI JOIN ranked r ON p.edit = r.edit AND p.branch = r.branch AND p.path = r.path
WHERE r.preference <= $max_moved_files;
