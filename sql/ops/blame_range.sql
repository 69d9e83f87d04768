-- Who wrote a range of lines, united with the other changes in a window that touched the file.

-- include: history/window.sql
-- include: history/names.sql

CREATE TEMP TABLE blame AS SELECT blame_lines(head_sha, $path, $start_line, $end_line) AS runs FROM span;

CREATE TEMP TABLE blamed AS
WITH
runs AS (SELECT unnest(runs) AS run FROM blame),
lines AS (
    SELECT
        run['sha'] AS sha, run['subject'] AS subject, run['author'] AS author, run['committed_at'] AS committed_at, run['path'] AS path,
        unnest(range(run['start_line'], run['end_line'] + 1)) AS line
    FROM runs
)
SELECT b.*, c.merge_sha, c.ordinal
FROM (
    SELECT sha, subject, author, committed_at, min(path) AS path, array_agg(line ORDER BY line) AS lines, count(*) AS line_count
    FROM lines GROUP BY sha, subject, author, committed_at
) b
LEFT JOIN commits c ON c.sha = b.sha;

-- The version of the file at the head, if the lake has the head.
CREATE TEMP TABLE version AS
SELECT t.path, t.blob_id FROM span s CROSS JOIN (SELECT * FROM file_touches ORDER BY ordinal DESC LIMIT 1) t
WHERE s.head = s.head_sha AND t.path = $path AND t.blob_id IS NOT NULL;

CREATE TEMP TABLE refuse_range AS
SELECT
    CASE
        WHEN runs IS NULL THEN concat(coalesce($head, 'the trunk'), ' has no text file "', $path, '"; give its path from the root of the repository')
        ELSE concat($path, ' ends before line ', $start_line, ' in ', coalesce($head, 'the trunk'), '; give lines that it has')
    END AS message
FROM blame CROSS JOIN (SELECT count(*) AS versions FROM version)
WHERE cardinality(runs) = 0 OR (runs IS NULL AND ($has_mirror OR versions = 0));

CREATE TEMP TABLE ranges AS
SELECT
    CAST(1 AS BIGINT) AS range, CAST(NULL AS VARCHAR) AS name, 'source' AS class, path, blob_id, $start_line AS start_line,
    least($end_line, (SELECT max(array_element(lines, -1)) FROM blamed)) AS end_line
FROM version;

-- include: history/trace.sql

-- The function around the range: from the index at a tip, else from the last hunk that edited the range.
CREATE TEMP TABLE around AS
WITH
candidates AS (
    SELECT s.name, $start_line - s.start_line AS above, s.end_line - $end_line AS below, 1 AS preference, s.start_line AS nearness
    FROM version v JOIN symbols s ON s.blob_id = v.blob_id
    WHERE s.kind IN ('function', 'method') AND $start_line BETWEEN s.start_line AND s.end_line
    UNION ALL
    SELECT h.symbol, 0, 0, 2, s.ordinal
    FROM steps s JOIN hunks h ON h.path = s.path AND h.merge_sha = s.merge_sha
    WHERE h.symbol IS NOT NULL AND h.new_start + 3 BETWEEN s.start_line AND s.end_line
)
SELECT name, above, greatest(below, 0) AS below FROM candidates ORDER BY preference, nearness DESC LIMIT 1;

CREATE TEMP TABLE suspects AS
SELECT b.sha, b.merge_sha, b.path, b.lines, b.line_count, b.subject, b.author, b.committed_at, b.ordinal FROM blamed b
UNION ALL
SELECT t.merge_sha AS sha, t.merge_sha, t.path, NULL, 0, NULL, NULL, NULL, t.ordinal
FROM file_touches t JOIN line l ON l.merge_sha = t.merge_sha AND l.in_window LEFT ANTI JOIN blamed b ON b.merge_sha = t.merge_sha;

CREATE TEMP TABLE asked_changes AS
SELECT c.* FROM (SELECT DISTINCT merge_sha FROM suspects) s JOIN pr_history c ON c.merge_sha = s.merge_sha;

-- include: history/annotations.sql

CREATE TEMP TABLE fitting_reviews AS
SELECT DISTINCT r.*
FROM people_reviews r JOIN suspects t ON t.merge_sha = r.merge_sha AND t.path = r.path
LEFT JOIN steps s ON s.merge_sha = r.merge_sha
LEFT JOIN around a ON true
WHERE r.line BETWEEN s.start_line - coalesce(a.above, 0) AND s.end_line + coalesce(a.below, 0) OR array_element(hunk_symbols(r.hunk), -1) = a.name;

-- include: history/reviews.sql

CREATE TEMP TABLE signals AS
WITH
edits AS (
    SELECT t.merge_sha, bool_and(h.kind = 'whitespace') AS is_whitespace, bool_and(h.additions = h.deletions) AS is_line_for_line
    FROM file_touches t JOIN hunks h ON h.path = t.path AND h.merge_sha = t.merge_sha GROUP BY t.merge_sha
)
SELECT
    s.*, c.pr_number, c.title, c.author AS change_author, c.merged_at, c.branch, c.first_release, m.marks, i.issues, r.reviews,
    NOT coalesce(is_ancestor(s.sha, w.base), false) AS in_window,
    coalesce(p.edit <> 'unread', false) AS edits_range,
    coalesce(array_has(m.marks, 'backport'), false) AS is_backport,
    coalesce(array_has(m.marks, 'revert') AND NOT array_has(m.marks, 'reland'), false) AS is_revert,
    coalesce(p.edit = 'reformatted' OR e.is_whitespace, false) AS is_whitespace,
    -- One word replaced by another can be the bug itself, so the title has to call it a rename.
    coalesce((t.status = 'renamed' AND t.additions + t.deletions = 0) OR (e.is_line_for_line AND regexp_like(c.title, '(?i)\brenam')), false) AS is_rename,
    coalesce(array_has(tokens(concat_ws(' ', c.title, c.body, s.subject)), lower(a.name)), false) AS names_function,
    f.merge_sha IS NOT NULL AS is_reviewed,
    coalesce(search_terms($mentions) <> '' AND array_has_all(string_to_array(search_terms(i.text), ' '), string_to_array(search_terms($mentions), ' ')), false) AS is_mentioned
FROM suspects s
CROSS JOIN span w
LEFT JOIN around a ON true
LEFT JOIN asked_changes c ON c.merge_sha = s.merge_sha
LEFT JOIN file_touches t ON t.merge_sha = s.merge_sha
LEFT JOIN edits e ON e.merge_sha = s.merge_sha
LEFT JOIN steps p ON p.merge_sha = s.merge_sha
LEFT JOIN change_marks m ON m.merge_sha = s.merge_sha
LEFT JOIN change_issues i ON i.merge_sha = s.merge_sha
LEFT JOIN change_reviews r ON r.merge_sha = s.merge_sha
LEFT JOIN (SELECT DISTINCT merge_sha FROM fitting_reviews) f ON f.merge_sha = s.merge_sha;

CREATE TEMP TABLE skipped AS
SELECT 'blame' AS leg, 'no_mirror' AS cause WHERE NOT $has_mirror
UNION ALL
SELECT DISTINCT 'older_changes', 'diff_unread' FROM line WHERE in_window AND diff_read = 'none'
UNION ALL
SELECT 'older_changes', 'trunk_not_readable' FROM (SELECT count(*) AS trunks FROM branches WHERE is_trunk) WHERE trunks = 0
UNION ALL
SELECT 'changes_of_the_head', 'not_ingested' FROM span WHERE head <> head_sha
UNION ALL
SELECT 'mentions', 'no_forge_data' FROM (SELECT count(*) AS items FROM issues) WHERE items = 0 AND $mentions IS NOT NULL;

CREATE TEMP TABLE epistemic AS
SELECT CASE WHEN $stage = 'introduced' THEN 'heuristic' WHEN NOT $has_mirror THEN 'lower_bound' ELSE 'exact' END AS epistemic;

CREATE TEMP TABLE notes AS
SELECT
    CASE
        WHEN $stage = 'introduced' THEN 'This order is a guess at what introduced the lines. Only --stage last-touched is exact.'
        ELSE 'The rows with lines are exact: they last touched them, whitespace and moves aside.'
    END AS note
WHERE $has_mirror OR $stage = 'introduced'
UNION ALL
SELECT concat(count(*) - $limit, ' more changes touched the file; --limit 0 lists them.') FROM signals WHERE line_count = 0 HAVING count(*) > $limit;

CREATE TEMP TABLE summary AS SELECT $path AS path, $start_line AS start_line, $end_line AS end_line, head_sha, name AS function FROM span LEFT JOIN around ON true;

WITH
scored AS (
    SELECT *,
        CASE WHEN line_count > 0 THEN 3 WHEN edits_range THEN 2 ELSE 0 END
            + 2 * (CAST(names_function AS INT) + CAST(is_reviewed AS INT) + CAST(is_mentioned AS INT))
            - 4 * CAST(is_backport OR is_revert OR is_whitespace OR is_rename AS INT) AS score
    FROM signals
),
ranked AS (
    SELECT *, row_number() OVER (ORDER BY
        CASE WHEN $stage = 'introduced' THEN in_window ELSE line_count > 0 END DESC,
        CASE WHEN $stage = 'introduced' THEN score END DESC,
        coalesce(committed_at, merged_at) DESC, ordinal DESC
    ) AS place
    FROM scored
)
SELECT
    sha, merge_sha, pr_number, coalesce(title, subject) AS title, coalesce(subject, title) AS subject, coalesce(author, change_author) AS author, merged_at, branch, first_release,
    path, lines, in_window,
    array_remove_all([
        CASE WHEN line_count > 0 THEN 'last_touched' WHEN edits_range THEN 'edited_range' ELSE 'touched_file' END,
        CASE WHEN names_function THEN 'names_function' ELSE '' END, CASE WHEN is_reviewed THEN 'reviewed_here' ELSE '' END,
        CASE WHEN is_mentioned THEN 'issue_mentions' ELSE '' END, CASE WHEN is_backport THEN 'backport' ELSE '' END,
        CASE WHEN is_revert THEN 'revert' ELSE '' END, CASE WHEN is_whitespace THEN 'whitespace_only' ELSE '' END,
        CASE WHEN is_rename THEN 'rename_only' ELSE '' END
    ], '') AS why,
    issues, reviews
FROM (SELECT *, row_number() OVER (PARTITION BY line_count > 0 ORDER BY place) AS own_place FROM ranked)
WHERE line_count > 0 OR own_place <= $limit
ORDER BY place;
