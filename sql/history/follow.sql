-- Follows ranges of lines back through the edits of some files.
--
-- takes: ranges (a stage with the `range`, `path`, `blob_id`, `start_line` and `end_line` of each)
-- takes: paths (a stage with each `range` and `path` to read, up to the ordinal `until` if that is not null)
-- takes: to (the stage that is made)
-- needs: mainline, {{ranges}}, {{paths}}
-- gives: {{to}} (one row for each range and change that edited it, with the range's lines at that time)

-- `trace_lines` gets every edit of those files, and returns those that touched the range.
CREATE TEMP TABLE {{to}}_steps AS
WITH
distinct_paths AS (SELECT DISTINCT path FROM {{paths}}),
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
    FROM {{paths}} p
    JOIN (file_versions v LEFT JOIN file_hunks h ON h.merge_sha = v.merge_sha AND h.path = v.path)
        ON v.path = p.path AND coalesce(v.ordinal <= p.until, true)
    GROUP BY p.range
)
SELECT r.range, unnest(trace_lines(r.path, r.blob_id, r.start_line, r.end_line, e.edits)) AS step
FROM {{ranges}} r JOIN file_edits e ON e.range = r.range;

CREATE TEMP TABLE {{to}} AS
SELECT
    t.range, l.merge_sha, l.ordinal, t.step['edit'] AS edit, t.step['path'] AS path,
    t.step['start_line'] AS start_line, t.step['end_line'] AS end_line,
    t.step['additions'] AS additions, t.step['deletions'] AS deletions, t.step['extracted_from'] AS extracted_from
FROM {{to}}_steps t JOIN mainline l ON l.ordinal = t.step['ordinal'];
