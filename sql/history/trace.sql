-- Follows each of `ranges` back through `mainline`, across renames and moves, to the changes that edited it.
--
-- needs: mainline, ranges
-- gives: range_edits (one row for each range and change that edited it, with the range's lines at that time)

-- Every hunk of a file that a function may have come from is read, so only the likeliest files are tried.
SET max_origin_files = 12;

-- The file of each range, under every name that it has had.
CREATE TEMP TABLE range_paths AS
SELECT r.range, r.name, coalesce(b.path, r.path) AS path
FROM ranges r LEFT JOIN path_aliases a ON a.path = r.path LEFT JOIN path_aliases b ON b.lineage = a.lineage;

-- Those paths, and the files that a function may have moved from. The best sign of a move is that one change removed
-- the name from a file and added it to the function's own. A weaker sign is that a file once had a function so named.
CREATE TEMP TABLE trace_paths AS
WITH
arrivals AS (
    SELECT DISTINCT p.range, p.name, h.merge_sha
    FROM (SELECT * FROM range_paths WHERE name IS NOT NULL) p JOIN hunks h ON h.path = p.path
    WHERE h.additions > h.deletions AND strpos(h.hunk, p.name) > 0 AND strpos(hunk_lines(h.hunk, 'added'), p.name) > 0
        AND coalesce(h.symbol <> p.name, true) AND array_has(hunk_symbols(h.hunk), p.name)
),
files_with_removals AS (
    SELECT a.range, a.name, f.merge_sha, f.path
    FROM arrivals a JOIN file_changes f ON f.merge_sha = a.merge_sha
    WHERE f.deletions > 1 AND f.class IN ('source', 'test')
),
origins AS (
    SELECT l.range, l.path, true AS is_move
    FROM files_with_removals l JOIN hunks h ON h.path = l.path AND h.merge_sha = l.merge_sha
    WHERE h.deletions > 1 AND strpos(hunk_lines(h.hunk, 'removed'), l.name) > 0
    UNION ALL
    SELECT r.range, h.path, false FROM ranges r JOIN hunks h ON h.symbol = r.name AND h.class = r.class
),
ranked_origins AS (
    SELECT range, path,
        row_number() OVER (PARTITION BY range ORDER BY bool_or(is_move) DESC, count(*) DESC, path) AS rank
    FROM origins GROUP BY range, path
)
SELECT range, path FROM range_paths
UNION
SELECT s.range, coalesce(b.path, s.path)
FROM (SELECT * FROM ranked_origins WHERE rank <= $max_origin_files) s
LEFT JOIN path_aliases a ON a.path = s.path LEFT JOIN path_aliases b ON b.lineage = a.lineage;

-- `trace_lines` gets every edit of those files, and returns those that touched the range.
CREATE TEMP TABLE trace_steps AS
WITH
distinct_paths AS (SELECT DISTINCT path FROM trace_paths),
file_versions AS (
    SELECT l.ordinal, f.*
    FROM mainline l JOIN (distinct_paths p JOIN file_changes f ON f.path = p.path) ON f.merge_sha = l.merge_sha
),
file_hunks AS (SELECT h.merge_sha, h.path, h.hunk FROM distinct_paths p JOIN hunks h ON h.path = p.path),
file_edits AS (
    SELECT p.range, array_agg(named_struct(
        'ordinal', v.ordinal, 'path', v.path, 'old_path', v.old_path, 'blob_id', v.blob_id,
        'old_blob_id', v.old_blob_id, 'content', v.content, 'hunk', h.hunk
    )) AS edits
    FROM trace_paths p
    JOIN (file_versions v LEFT JOIN file_hunks h ON h.merge_sha = v.merge_sha AND h.path = v.path) ON v.path = p.path
    GROUP BY p.range
)
SELECT r.range, unnest(trace_lines(r.path, r.blob_id, r.start_line, r.end_line, e.edits)) AS step
FROM ranges r JOIN file_edits e ON e.range = r.range;

CREATE TEMP TABLE range_edits AS
SELECT
    t.range, l.merge_sha, l.ordinal, t.step['edit'] AS edit, t.step['path'] AS path,
    t.step['start_line'] AS start_line, t.step['end_line'] AS end_line,
    t.step['additions'] AS additions, t.step['deletions'] AS deletions
FROM trace_steps t JOIN mainline l ON l.ordinal = t.step['ordinal'];
