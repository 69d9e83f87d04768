-- Takes up each trail that ends where its lines seem new, if the same change removed some of them from another file.
--
-- takes: from (a stage with the edits so far, as `history/follow.sql` gives them)
-- takes: to (the stage that is made)
-- needs: {{from}}, {{to}}_older, $max_source_files
-- gives: {{to}}_ranges (one row for each range that seems new, with its lines at that time)
-- gives: {{to}}_paths (one row for each of those and file to read)
-- gives: {{to}} (the rows of the first stage, and the older edits)

-- include: history/follow.sql (ranges = {{to}}_ranges, paths = {{to}}_paths, to = {{to}}_older)

-- A trail that has passed into code which the function only replaced is not taken further.
CREATE TEMP TABLE {{to}}_ranges AS
SELECT s.range, s.merge_sha, s.ordinal, s.path, s.start_line, s.end_line, f.year, f.blob_id
FROM (SELECT * FROM {{from}} WHERE edit = 'added') s
LEFT ANTI JOIN {{from}} r ON r.range = s.range AND r.edit = 'replaced'
JOIN file_changes f ON f.path = s.path AND f.merge_sha = s.merge_sha;

CREATE TEMP TABLE {{to}}_paths AS
WITH
new_lines AS (
    SELECT r.range, r.merge_sha, r.ordinal, r.path, unnest(line_keys(array_to_string(array_slice(
        string_to_array(hunk_lines(h.hunk, 'after'), chr(10)),
        greatest(r.start_line - h.new_start + 1, 1), r.end_line - h.new_start + 1
    ), chr(10)))) AS key
    FROM {{to}}_ranges r JOIN hunks h ON h.year = r.year AND h.path = r.path AND h.merge_sha = r.merge_sha
    WHERE h.new_start <= r.end_line AND r.start_line < h.new_start + h.new_lines
),
removed_lines AS (
    SELECT h.merge_sha, h.path, unnest(line_keys(hunk_lines(h.hunk, 'removed'))) AS key
    FROM (SELECT DISTINCT merge_sha, year FROM {{to}}_ranges) r JOIN hunks h ON h.year = r.year AND h.merge_sha = r.merge_sha
    WHERE h.deletions > 1 AND h.class IN ('source', 'test')
),
sources AS (
    SELECT n.range, n.ordinal, n.path AS own_path, o.path,
        row_number() OVER (PARTITION BY n.range ORDER BY count(DISTINCT n.key) DESC, o.path) AS rank
    FROM new_lines n JOIN removed_lines o ON o.merge_sha = n.merge_sha AND o.key = n.key AND o.path <> n.path
    GROUP BY n.range, n.ordinal, n.path, o.path
)
SELECT DISTINCT s.range, coalesce(b.path, s.path) AS path, s.ordinal AS until
FROM (SELECT range, ordinal, unnest([own_path, path]) AS path FROM sources WHERE rank <= $max_source_files) s
LEFT JOIN path_aliases a ON a.path = s.path LEFT JOIN path_aliases b ON b.lineage = a.lineage;

CREATE TEMP TABLE {{to}} AS
SELECT s.* FROM {{from}} s LEFT ANTI JOIN {{to}}_older o ON o.range = s.range AND o.ordinal = s.ordinal
UNION ALL
SELECT * FROM {{to}}_older;
