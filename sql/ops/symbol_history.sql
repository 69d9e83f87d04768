-- Each change that edited the lines of one function, newest first.
--
-- needs: human_reviews, incomplete_traces, ranges, symbol_edits, tip, tip_files, $limit, $name, $reviews_per_pr
-- needs: $symbol
-- gives: asked_changes (one row for each listed change and path)
-- gives: relevant_reviews (one row for each review comment on the function)

-- include: shared/tip.sql
-- include: history/symbol.sql
-- include: history/symbol_edits.sql
-- include: history/annotations.sql

-- "Did you mean" offers a name within this edit distance. Two swapped letters are a distance of 2.
SET max_suggestion_distance = 2;
-- How many ids the refusal of an ambiguous name shows.
SET max_example_ids = 5;

CREATE TEMP TABLE refuse_symbol WITH (role = 'refusal') AS
WITH
ids AS (SELECT id, row_number() OVER (ORDER BY id) AS rank FROM (SELECT DISTINCT id FROM ranges)),
closest_name AS (
    SELECT s.name FROM tip_files f JOIN symbols s ON s.blob_id = f.blob_id
    WHERE (SELECT count(*) FROM ranges) = 0 AND abs(length(s.name) - length($name)) <= $max_suggestion_distance
        AND levenshtein(lower(s.name), lower($name)) <= $max_suggestion_distance
    ORDER BY levenshtein(s.name, $name), s.name LIMIT 1
)
SELECT
    CASE
        WHEN matches > 1 THEN concat(matches, ' definitions are named "', $symbol, '"; give one id, such as ', examples)
        WHEN closest <> $name THEN concat(branch, ' has no definition "', $symbol, '"; did you mean ', closest, '?')
        ELSE concat(
            branch, ' has no definition "', $symbol,
            '"; the view `definitions` lists them, and `history --symbol` finds removed ones'
        )
    END AS message,
    CASE WHEN matches > 1 THEN 'bad_request' ELSE 'not_found' END AS code
FROM tip
CROSS JOIN (
    SELECT count(*) AS matches, string_agg(id, ', ' ORDER BY id) FILTER (WHERE rank <= $max_example_ids) AS examples
    FROM ids
)
CROSS JOIN (SELECT min(name) AS closest FROM closest_name)
WHERE matches <> 1;

-- Overloads share an id, and are followed together.
CREATE TEMP TABLE asked_changes AS
SELECT
    c.pr_number, c.merge_sha, c.merged_at, c.title, c.author, c.labels, c.linked_issues, c.branch, c.first_release,
    s.edit, s.path, s.start_line, s.end_line, s.additions, s.deletions, s.extracted_from, c.body, c.ordinal
FROM (
    SELECT
        merge_sha, path, min(edit) AS edit, min(start_line) AS start_line, max(end_line) AS end_line,
        sum(additions) AS additions, sum(deletions) AS deletions, min(extracted_from) AS extracted_from
    FROM symbol_edits WHERE edit <> 'unread' GROUP BY merge_sha, path
) s
JOIN pr_history c ON c.merge_sha = s.merge_sha
ORDER BY c.ordinal DESC
LIMIT $limit;

-- A comment has the line numbers of the pull request's branch, which may differ from those after the merge. So a
-- comment also counts if its hunk ends in the function.
CREATE TEMP TABLE relevant_reviews AS
SELECT r.* FROM asked_changes c JOIN human_reviews r ON r.merge_sha = c.merge_sha AND r.path = c.path
WHERE r.line BETWEEN c.start_line AND c.end_line OR array_element(hunk_symbols(r.hunk), -1) = $name;

CREATE TEMP TABLE skipped WITH (role = 'skipped') AS
SELECT DISTINCT 'older_changes' AS leg, 'trail_lost' AS cause FROM incomplete_traces
UNION ALL
SELECT 'review_comments', 'no_forge_data'
FROM (SELECT count(*) AS items FROM gh_items) WHERE items = 0 AND $reviews_per_pr > 0;

CREATE TEMP TABLE epistemic WITH (role = 'epistemic') AS SELECT 'lower_bound' AS epistemic FROM incomplete_traces;

CREATE TEMP TABLE notes WITH (role = 'notes') AS
SELECT concat('It has ', count(*), ' definitions, which are followed together.') AS note
FROM ranges HAVING count(*) > 1;

CREATE TEMP TABLE summary WITH (role = 'summary') AS
SELECT id, path, start_line, end_line, branch FROM ranges CROSS JOIN tip ORDER BY range;

-- include: history/rows.sql
