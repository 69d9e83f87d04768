-- Follows each of `ranges` back through `mainline`, across renames and moves, to the changes that edited it.
--
-- needs: ranges
-- gives: trace_paths (one row for each range and file that may have had its lines)

-- include: history/follow.sql (ranges = ranges, paths = trace_paths, to = range_edits)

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
SELECT range, path, CAST(NULL AS BIGINT) AS until FROM range_paths
UNION
SELECT s.range, coalesce(b.path, s.path), NULL
FROM (SELECT * FROM ranked_origins WHERE rank <= $max_origin_files) s
LEFT JOIN path_aliases a ON a.path = s.path LEFT JOIN path_aliases b ON b.lineage = a.lineage;
