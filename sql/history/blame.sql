-- Blames the asked lines at the head of the window, and finds the function around them.
--
-- needs: file_touches, range_edits, window_bounds, $end_line, $has_mirror, $head, $path, $start_line
-- gives: blamed_commits (one row for each commit that last touched some of the lines)
-- gives: ranges (the lines as one range to trace, or no row if the lake lacks the head)
-- gives: enclosing_function (its name, and how many of its lines are `above` and `below` the range; or no row)

-- include: history/window.sql
-- include: history/file.sql
-- include: history/trace.sql

-- A hunk starts with this many unchanged lines, so its first edit is that far below its start.
SET hunk_context_lines = 3;

-- `runs` is null if there is no clone or no such text file, and empty if the file is too short.
CREATE TEMP TABLE blame AS SELECT blame_lines(head_sha, $path, $start_line, $end_line) AS runs FROM window_bounds;

CREATE TEMP TABLE blamed_commits AS
WITH
line_runs AS (SELECT unnest(runs) AS run FROM blame),
blamed_lines AS (
    SELECT
        run['sha'] AS sha, run['subject'] AS subject, run['author'] AS author, run['committed_at'] AS committed_at,
        run['path'] AS path, unnest(range(run['start_line'], run['end_line'] + 1)) AS line
    FROM line_runs
)
SELECT b.* REPLACE (coalesce(c.author, b.author) AS author), c.merge_sha, c.ordinal
FROM (
    SELECT
        sha, subject, author, committed_at, min(path) AS path, array_agg(line ORDER BY line) AS lines,
        count(*) AS line_count
    FROM blamed_lines GROUP BY sha, subject, author, committed_at
) b
LEFT JOIN commits c ON c.sha = b.sha;

-- The version of the file at the head, if the lake has the head.
CREATE TEMP TABLE head_file AS
SELECT t.path, t.blob_id FROM window_bounds s CROSS JOIN (SELECT * FROM file_touches ORDER BY ordinal DESC LIMIT 1) t
WHERE s.head = s.head_sha AND t.path = $path AND t.blob_id IS NOT NULL;

CREATE TEMP TABLE refuse_range WITH (role = 'refusal') AS
SELECT
    CASE
        WHEN runs IS NULL THEN concat(
            coalesce($head, 'the trunk'), ' has no text file "', $path,
            '"; give its path from the root of the repository'
        )
        ELSE concat(
            $path, ' ends before line ', $start_line, ' in ', coalesce($head, 'the trunk'), '; give lines that it has'
        )
    END AS message,
    CASE WHEN runs IS NULL THEN 'not_found' ELSE 'bad_request' END AS code
FROM blame CROSS JOIN (SELECT count(*) AS versions FROM head_file)
WHERE cardinality(runs) = 0 OR (runs IS NULL AND ($has_mirror OR versions = 0));

CREATE TEMP TABLE ranges AS
SELECT
    CAST(1 AS BIGINT) AS range, CAST(NULL AS VARCHAR) AS name, 'source' AS class, path, blob_id,
    $start_line AS start_line, least($end_line, (SELECT max(array_element(lines, -1)) FROM blamed_commits)) AS end_line
FROM head_file;

-- The innermost function in the index, if this version of the file is indexed. Else the function of the last hunk
-- that edited the range.
CREATE TEMP TABLE enclosing_function AS
WITH
choices AS (
    SELECT
        s.name, $start_line - s.start_line AS above, s.end_line - $end_line AS below, 1 AS preference,
        s.start_line AS closeness
    FROM head_file v JOIN symbols s ON s.blob_id = v.blob_id
    WHERE s.kind IN ('function', 'method') AND $start_line BETWEEN s.start_line AND s.end_line
    UNION ALL
    SELECT h.symbol, 0, 0, 2, s.ordinal
    FROM range_edits s JOIN hunks h ON h.path = s.path AND h.merge_sha = s.merge_sha
    WHERE h.symbol IS NOT NULL AND h.new_start + $hunk_context_lines BETWEEN s.start_line AND s.end_line
)
SELECT name, above, greatest(below, 0) AS below FROM choices ORDER BY preference, closeness DESC LIMIT 1;
