-- The changes of `line` that edited each of `ranges`, back through renames and moves.

CREATE TEMP TABLE own_paths AS
SELECT r.range, r.name, coalesce(b.path, r.path) AS path
FROM ranges r LEFT JOIN path_aliases a ON a.path = r.path LEFT JOIN path_aliases b ON b.lineage = a.lineage;

-- A function may have come from a file that once had it, or that lost its name when its own file gained it.
CREATE TEMP TABLE trace_paths AS
WITH
arrivals AS (
    SELECT DISTINCT p.range, p.name, h.merge_sha
    FROM (SELECT * FROM own_paths WHERE name IS NOT NULL) p JOIN hunks h ON h.path = p.path
    WHERE h.additions > h.deletions AND strpos(h.hunk, p.name) > 0 AND strpos(hunk_lines(h.hunk, 'added'), p.name) > 0
        AND coalesce(h.symbol <> p.name, true) AND array_has(hunk_symbols(h.hunk), p.name)
),
losers AS (
    SELECT a.range, a.name, f.merge_sha, f.path
    FROM arrivals a JOIN file_changes f ON f.merge_sha = a.merge_sha WHERE f.deletions > 1 AND f.class IN ('source', 'test')
),
sources AS (
    SELECT l.range, l.path, true AS is_sure FROM losers l JOIN hunks h ON h.path = l.path AND h.merge_sha = l.merge_sha
    WHERE h.deletions > 1 AND strpos(hunk_lines(h.hunk, 'removed'), l.name) > 0
    UNION ALL
    SELECT r.range, h.path, false FROM ranges r JOIN hunks h ON h.symbol = r.name AND h.class = r.class
),
likeliest AS (
    SELECT range, path, row_number() OVER (PARTITION BY range ORDER BY bool_or(is_sure) DESC, count(*) DESC, path) AS place
    FROM sources GROUP BY range, path
)
SELECT range, path FROM own_paths
UNION
SELECT s.range, coalesce(b.path, s.path)
FROM (SELECT * FROM likeliest WHERE place <= 12) s LEFT JOIN path_aliases a ON a.path = s.path LEFT JOIN path_aliases b ON b.lineage = a.lineage;

CREATE TEMP TABLE traced AS
WITH
paths AS (SELECT DISTINCT path FROM trace_paths),
versions AS (
    SELECT l.ordinal, f.* FROM line l JOIN (paths p JOIN file_changes f ON f.path = p.path) ON f.merge_sha = l.merge_sha
),
texts AS (SELECT h.merge_sha, h.path, h.hunk FROM paths p JOIN hunks h ON h.path = p.path),
edits AS (
    SELECT p.range, array_agg(named_struct(
        'ordinal', v.ordinal, 'path', v.path, 'old_path', v.old_path, 'blob_id', v.blob_id, 'old_blob_id', v.old_blob_id,
        'content', v.content, 'hunk', h.hunk
    )) AS edits
    FROM trace_paths p JOIN (versions v LEFT JOIN texts h ON h.merge_sha = v.merge_sha AND h.path = v.path) ON v.path = p.path
    GROUP BY p.range
)
SELECT r.range, unnest(trace_lines(r.path, r.blob_id, r.start_line, r.end_line, e.edits)) AS step
FROM ranges r JOIN edits e ON e.range = r.range;

CREATE TEMP TABLE steps AS
SELECT
    t.range, l.merge_sha, l.ordinal, t.step['edit'] AS edit, t.step['path'] AS path, t.step['start_line'] AS start_line,
    t.step['end_line'] AS end_line, t.step['additions'] AS additions, t.step['deletions'] AS deletions
FROM traced t JOIN line l ON l.ordinal = t.step['ordinal'];

-- The trail of a range is whole if it ends where the range was first written.
CREATE TEMP TABLE lost_trails AS
SELECT r.range FROM ranges r LEFT ANTI JOIN steps s ON s.range = r.range AND s.edit = 'added';
