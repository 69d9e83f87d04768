-- The commits that wrote a range of lines, and the other changes in a window that touched the file.
--
-- needs: blamed_commits, change_issues, change_marks, change_reviews, enclosing_function, file_touches, human_reviews
-- needs: issues, mainline, range_edits, window_bounds, $end_line, $has_mirror, $limit, $mentions, $path, $stage
-- needs: $start_line
-- gives: asked_changes (one row for each change that a suspect belongs to)
-- gives: relevant_reviews (one row for each review comment on the range or its function)
-- gives: result (one row for each blamed commit, and for each other listed change)

-- include: history/window.sql
-- include: history/file.sql
-- include: history/trace.sql
-- include: history/blame.sql
-- include: history/annotations.sql
-- include: history/reviews.sql

-- The points that order the suspects for `--stage introduced`.
-- Blame names the commit; or else the change edited the range earlier.
SET last_touched_points = 3;
SET edited_range_points = 2;
-- For each hint: its text names the function, a person reviewed that function, or its issue has `$mentions`.
SET hint_points = 2;
-- A backport, revert, reformatting or rename seldom introduces behaviour. This outweighs being blamed.
SET mechanical_change_penalty = 4;

CREATE TEMP TABLE suspects AS
SELECT b.sha, b.merge_sha, b.path, b.lines, b.line_count, b.subject, b.author, b.committed_at, b.ordinal
FROM blamed_commits b
UNION ALL
SELECT t.merge_sha AS sha, t.merge_sha, t.path, NULL, 0, NULL, NULL, NULL, t.ordinal
FROM file_touches t
JOIN mainline l ON l.merge_sha = t.merge_sha AND l.in_window
LEFT ANTI JOIN blamed_commits b ON b.merge_sha = t.merge_sha;

CREATE TEMP TABLE asked_changes AS
SELECT c.* FROM (SELECT DISTINCT merge_sha FROM suspects) s JOIN pr_history c ON c.merge_sha = s.merge_sha;

CREATE TEMP TABLE relevant_reviews AS
SELECT DISTINCT r.*
FROM human_reviews r JOIN suspects t ON t.merge_sha = r.merge_sha AND t.path = r.path
LEFT JOIN range_edits s ON s.merge_sha = r.merge_sha
LEFT JOIN enclosing_function a ON true
WHERE r.line BETWEEN s.start_line - coalesce(a.above, 0) AND s.end_line + coalesce(a.below, 0)
    OR array_element(hunk_symbols(r.hunk), -1) = a.name;

-- What speaks for and against each suspect.
CREATE TEMP TABLE signals AS
WITH
edit_shapes AS (
    SELECT
        t.merge_sha, bool_and(h.kind = 'whitespace') AS is_whitespace,
        bool_and(h.additions = h.deletions) AS is_line_for_line
    FROM file_touches t JOIN hunks h ON h.path = t.path AND h.merge_sha = t.merge_sha GROUP BY t.merge_sha
)
SELECT
    s.*, c.pr_number, c.title, c.author AS change_author, c.merged_at, c.branch, c.first_release,
    m.marks, i.issues, r.reviews,
    NOT coalesce(is_ancestor(s.sha, w.base), false) AS in_window,
    coalesce(p.edit <> 'unread', false) AS edits_range,
    coalesce(array_has(m.marks, 'backport'), false) AS is_backport,
    coalesce(array_has(m.marks, 'revert') AND NOT array_has(m.marks, 'reland'), false) AS is_revert,
    coalesce(p.edit = 'reformatted' OR e.is_whitespace, false) AS is_whitespace,
    -- One word replaced by another can be the bug itself, so the title has to call it a rename.
    coalesce(
        (t.status = 'renamed' AND t.additions + t.deletions = 0)
            OR (e.is_line_for_line AND regexp_like(c.title, '(?i)\brenam')),
        false
    ) AS is_rename,
    coalesce(array_has(tokens(concat_ws(' ', c.title, c.body, s.subject)), lower(a.name)), false) AS names_function,
    f.merge_sha IS NOT NULL AS is_reviewed,
    coalesce(
        search_terms($mentions) <> ''
            AND array_has_all(string_to_array(search_terms(i.text), ' '), string_to_array(search_terms($mentions), ' ')),
        false
    ) AS is_mentioned
FROM suspects s
CROSS JOIN window_bounds w
LEFT JOIN enclosing_function a ON true
LEFT JOIN asked_changes c ON c.merge_sha = s.merge_sha
LEFT JOIN file_touches t ON t.merge_sha = s.merge_sha
LEFT JOIN edit_shapes e ON e.merge_sha = s.merge_sha
LEFT JOIN range_edits p ON p.merge_sha = s.merge_sha
LEFT JOIN change_marks m ON m.merge_sha = s.merge_sha
LEFT JOIN change_issues i ON i.merge_sha = s.merge_sha
LEFT JOIN change_reviews r ON r.merge_sha = s.merge_sha
LEFT JOIN (SELECT DISTINCT merge_sha FROM relevant_reviews) f ON f.merge_sha = s.merge_sha;

CREATE TEMP TABLE skipped WITH (role = 'skipped') AS
SELECT 'blame' AS leg, 'no_mirror' AS cause WHERE NOT $has_mirror
UNION ALL
SELECT DISTINCT 'older_changes', 'diff_unread' FROM mainline WHERE in_window AND diff_read = 'none'
UNION ALL
SELECT 'older_changes', 'trunk_not_readable'
FROM (SELECT count(*) AS trunks FROM branches WHERE is_trunk) WHERE trunks = 0
UNION ALL
SELECT 'changes_of_the_head', 'not_ingested' FROM window_bounds WHERE head <> head_sha
UNION ALL
SELECT 'mentions', 'no_forge_data'
FROM (SELECT count(*) AS items FROM issues) WHERE items = 0 AND $mentions IS NOT NULL;

CREATE TEMP TABLE epistemic WITH (role = 'epistemic') AS
SELECT
    CASE
        WHEN $stage = 'introduced' THEN 'heuristic' WHEN NOT $has_mirror THEN 'lower_bound' ELSE 'exact'
    END AS epistemic;

CREATE TEMP TABLE notes WITH (role = 'notes') AS
SELECT
    CASE
        WHEN $stage = 'introduced'
            THEN 'This order is a guess at what introduced the lines. Only --stage last-touched is exact.'
        ELSE 'The rows with lines are exact: they last touched them, whitespace and moves aside.'
    END AS note
WHERE $has_mirror OR $stage = 'introduced'
UNION ALL
SELECT concat(count(*) - $limit, ' more changes touched the file; --limit 0 lists them.')
FROM signals WHERE line_count = 0 HAVING count(*) > $limit;

CREATE TEMP TABLE summary WITH (role = 'summary') AS
SELECT $path AS path, $start_line AS start_line, $end_line AS end_line, head_sha, name AS function
FROM window_bounds LEFT JOIN enclosing_function ON true;

-- Every blamed commit is listed. `$limit` counts only the other changes.
WITH
scored AS (
    SELECT *,
        CASE WHEN line_count > 0 THEN $last_touched_points WHEN edits_range THEN $edited_range_points ELSE 0 END
            + $hint_points * (CAST(names_function AS INT) + CAST(is_reviewed AS INT) + CAST(is_mentioned AS INT))
            - $mechanical_change_penalty * CAST(is_backport OR is_revert OR is_whitespace OR is_rename AS INT) AS score
    FROM signals
),
ranked AS (
    SELECT *, row_number() OVER (ORDER BY
        CASE WHEN $stage = 'introduced' THEN in_window ELSE line_count > 0 END DESC,
        CASE WHEN $stage = 'introduced' THEN score END DESC,
        coalesce(committed_at, merged_at) DESC, ordinal DESC
    ) AS rank
    FROM scored
)
SELECT
    sha, merge_sha, pr_number, coalesce(title, subject) AS title, coalesce(subject, title) AS subject,
    coalesce(author, change_author) AS author, merged_at, branch, first_release, path, lines, in_window,
    array_remove_all([
        CASE WHEN line_count > 0 THEN 'last_touched' WHEN edits_range THEN 'edited_range' ELSE 'touched_file' END,
        CASE WHEN names_function THEN 'names_function' ELSE '' END,
        CASE WHEN is_reviewed THEN 'reviewed_here' ELSE '' END,
        CASE WHEN is_mentioned THEN 'issue_mentions' ELSE '' END,
        CASE WHEN is_backport THEN 'backport' ELSE '' END,
        CASE WHEN is_revert THEN 'revert' ELSE '' END,
        CASE WHEN is_whitespace THEN 'whitespace_only' ELSE '' END,
        CASE WHEN is_rename THEN 'rename_only' ELSE '' END
    ], '') AS why,
    issues, reviews
FROM (SELECT *, row_number() OVER (PARTITION BY line_count > 0 ORDER BY rank) AS rank_in_group FROM ranked)
WHERE line_count > 0 OR rank_in_group <= $limit
ORDER BY rank;
