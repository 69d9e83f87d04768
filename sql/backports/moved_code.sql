-- Follows code that has moved. When a hunk does not fit its own file on a branch, finds the other source files there
-- that have the hunk's rare lines.
--
-- needs: candidates, edits, tip_files, path_locations, path_lookups, $depth
-- gives: unlocated_edits (one row for each edit that is searched for, with those `branches`)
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

CREATE TEMP TABLE searched_files AS
SELECT f.* FROM (SELECT DISTINCT * FROM (SELECT unnest(branches) AS branch FROM unlocated_edits)) b
JOIN tip_files f ON f.branch = b.branch WHERE f.class = 'source';

CREATE TEMP TABLE matching_lines AS
WITH
file_lines AS (
    SELECT f.text_id, unnest(line_keys(b.text)) AS key
    FROM (
        SELECT blob_id, CAST(row_number() OVER (ORDER BY blob_id) AS BIGINT) AS text_id
        FROM (SELECT DISTINCT blob_id FROM searched_files)
    ) f
    JOIN blobs b ON b.blob_id = f.blob_id
    WHERE b.class = 'source'
)
SELECT l.* FROM (SELECT DISTINCT * FROM (SELECT unnest(keys) AS key FROM unlocated_edits)) e JOIN file_lines l ON l.key = e.key;

CREATE TEMP TABLE content_locations AS
WITH
edit_lines AS (SELECT edit, unnest(keys) AS key FROM unlocated_edits),
edit_branches AS (SELECT edit, unnest(branches) AS branch FROM unlocated_edits),
texts AS (
    SELECT DISTINCT branch, blob_id, CAST(dense_rank() OVER (ORDER BY blob_id) AS BIGINT) AS text_id FROM searched_files
),
lines_on_branches AS (SELECT t.branch, t.blob_id, l.key FROM texts t JOIN matching_lines l ON l.text_id = t.text_id),
rare_lines AS (
    SELECT l.*, r.file_count
    FROM (SELECT branch, key, count(*) AS file_count FROM lines_on_branches GROUP BY 1, 2 HAVING count(*) <= $rare_line_files) r
    JOIN lines_on_branches l ON l.branch = r.branch AND l.key = r.key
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
    FROM searched_files f JOIN blob_scores s ON s.branch = f.branch AND s.blob_id = f.blob_id
)
SELECT r.edit, r.branch, r.path, r.lineage, r.mode, r.blob_id
FROM path_locations p RIGHT ANTI JOIN ranked r ON p.edit = r.edit AND p.branch = r.branch AND p.path = r.path
WHERE r.preference <= $max_moved_files;
