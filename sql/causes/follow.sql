-- Follows each group of lines through its own edits, so that no line's trail depends on which others are followed.
--
-- takes: name (what the stages' names start with)
-- needs: {{name}}_groups, {{name}}_versions
-- gives: {{name}}_trails (one row for each line, with its `trail` after those edits)

CREATE TEMP TABLE {{name}}_trails AS
WITH
texts AS (
    SELECT h.merge_sha, h.path, h.hunk
    FROM (SELECT DISTINCT merge_sha, year, path FROM {{name}}_versions) v
    JOIN hunks h ON h.year = v.year AND h.path = v.path AND h.merge_sha = v.merge_sha
),
group_edits AS (
    SELECT v.key, array_agg(named_struct(
        'ordinal', v.ordinal, 'path', v.path, 'old_path', v.old_path, 'blob_id', v.blob_id,
        'old_blob_id', v.old_blob_id, 'content', v.content, 'hunk', h.hunk
    )) AS edits
    FROM {{name}}_versions v LEFT JOIN texts h ON h.merge_sha = v.merge_sha AND h.path = v.path
    GROUP BY v.key
)
SELECT unnest(line_origins(g.trails, e.edits)) AS trail FROM {{name}}_groups g LEFT JOIN group_edits e ON e.key = g.key;
