-- Each change that edited the lines of one function, newest first.

-- include: shared/tip.sql
-- include: history/symbol.sql

CREATE TEMP TABLE refuse_symbol AS
WITH
ids AS (SELECT id, row_number() OVER (ORDER BY id) AS place FROM (SELECT DISTINCT id FROM ranges)),
near AS (
    SELECT s.name FROM tip_files f JOIN symbols s ON s.blob_id = f.blob_id
    WHERE (SELECT count(*) FROM ranges) = 0 AND abs(length(s.name) - length($name)) <= 2 AND levenshtein(lower(s.name), lower($name)) <= 2
    ORDER BY levenshtein(s.name, $name), s.name LIMIT 1
)
SELECT
    CASE
        WHEN matches > 1 THEN concat(matches, ' definitions are named "', $symbol, '"; give one id, such as ', examples)
        WHEN nearest <> $name THEN concat(branch, ' has no definition "', $symbol, '"; did you mean ', nearest, '?')
        ELSE concat(branch, ' has no definition "', $symbol, '"; the view `definitions` lists them, and `history --symbol` finds removed ones')
    END AS message
FROM tip
CROSS JOIN (SELECT count(*) AS matches, string_agg(id, ', ' ORDER BY id) FILTER (WHERE place <= 5) AS examples FROM ids)
CROSS JOIN (SELECT min(name) AS nearest FROM near)
WHERE matches <> 1;

-- include: history/trace.sql

-- Overloads share an id, and are followed together.
CREATE TEMP TABLE asked_changes AS
SELECT
    c.pr_number, c.merge_sha, c.merged_at, c.title, c.author, c.labels, c.linked_issues, c.branch, c.first_release,
    s.edit, s.path, s.start_line, s.end_line, s.additions, s.deletions, c.body, c.ordinal
FROM (
    SELECT merge_sha, path, min(edit) AS edit, min(start_line) AS start_line, max(end_line) AS end_line, sum(additions) AS additions, sum(deletions) AS deletions
    FROM steps WHERE edit <> 'unread' GROUP BY merge_sha, path
) s
JOIN pr_history c ON c.merge_sha = s.merge_sha
ORDER BY c.ordinal DESC
LIMIT $limit;

-- include: history/annotations.sql

-- A pull request numbers lines as its own branch does, so a comment's hunk is asked too.
CREATE TEMP TABLE fitting_reviews AS
SELECT r.* FROM asked_changes c JOIN people_reviews r ON r.merge_sha = c.merge_sha AND r.path = c.path
WHERE r.line BETWEEN c.start_line AND c.end_line OR array_element(hunk_symbols(r.hunk), -1) = $name;

-- include: history/reviews.sql

CREATE TEMP TABLE skipped AS
SELECT DISTINCT 'older_changes' AS leg, 'trail_lost' AS cause FROM lost_trails
UNION ALL
SELECT 'review_comments', 'no_forge_data' FROM (SELECT count(*) AS items FROM gh_items) WHERE items = 0 AND $reviews_per_pr > 0;

CREATE TEMP TABLE epistemic AS SELECT 'lower_bound' AS epistemic FROM lost_trails;

CREATE TEMP TABLE notes AS
SELECT concat('It has ', count(*), ' definitions, which are followed together.') AS note FROM ranges HAVING count(*) > 1;

CREATE TEMP TABLE summary AS SELECT id, path, start_line, end_line, branch FROM ranges CROSS JOIN tip ORDER BY range;

SELECT c.* EXCLUDE (body, ordinal), m.marks, i.issues, r.reviews
FROM asked_changes c
LEFT JOIN change_marks m ON m.merge_sha = c.merge_sha
LEFT JOIN change_issues i ON i.merge_sha = c.merge_sha
LEFT JOIN change_reviews r ON r.merge_sha = c.merge_sha
ORDER BY c.ordinal DESC;
