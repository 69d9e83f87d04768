-- What goes with the hits. Each stage has a row's `section`, `place`, `path`, lines, `symbol` and `text`.

CREATE TEMP TABLE edges AS
WITH
own AS (SELECT e.* FROM tip t JOIN call_edges e ON e.branch = t.branch WHERE e.callee IS NOT NULL)
SELECT h.hit_place, e.callee AS hit, true AS is_caller, e.path, e.caller AS symbol,
    coalesce(e.caller_start, e.line) AS start_line, coalesce(e.caller_end, e.line) AS end_line
FROM hits h JOIN own e ON e.callee_path = h.path AND (e.callee_start = h.symbol_start OR e.callee_start BETWEEN h.start_line AND h.end_line)
UNION ALL
SELECT h.hit_place, e.caller, false, e.callee_path, e.callee, e.callee_start, e.callee_end
FROM hits h JOIN own e ON e.path = h.path AND (e.caller_start = h.symbol_start OR e.caller_start BETWEEN h.start_line AND h.end_line);

-- Up to three callers and three callees of each hit, those that read most like the task first.
CREATE TEMP TABLE neighbour_rows AS
WITH
unlisted AS (
    SELECT e.* FROM edges e LEFT ANTI JOIN hits h ON h.path = e.path AND (h.symbol_start = e.start_line OR e.start_line BETWEEN h.start_line AND h.end_line)
    WHERE file_class(e.path) <> 'test'
),
likeness AS (
    SELECT e.path, e.start_line, max(s.score) AS score
    FROM unlisted e JOIN searched_files f ON f.path = e.path JOIN passage_scores s ON s.file = f.file AND s.start_line BETWEEN e.start_line - 5 AND e.end_line
    GROUP BY e.path, e.start_line
),
ranked AS (
    SELECT e.*, row_number() OVER (PARTITION BY e.hit_place, e.is_caller ORDER BY l.score DESC NULLS LAST, e.path, e.start_line) AS own_place
    FROM unlisted e LEFT JOIN likeness l ON l.path = e.path AND l.start_line = e.start_line
    QUALIFY row_number() OVER (PARTITION BY e.path, e.start_line ORDER BY e.hit_place, e.is_caller, e.hit) = 1
)
SELECT CASE WHEN is_caller THEN 'caller' ELSE 'callee' END AS section, row_number() OVER (ORDER BY hit_place + 2 * own_place, hit_place, is_caller) AS place,
    path, start_line, end_line, symbol,
    concat(markdown_code(concat(path, ':', start_line, '-', end_line)), ' ' || markdown_code(symbol), CASE WHEN is_caller THEN ' calls ' ELSE ' is called by ' END, markdown_code(hit)) AS text
FROM ranked WHERE own_place <= 3
ORDER BY place LIMIT 20;

CREATE TEMP TABLE changed_files AS
SELECT path, class FROM ranked_files WHERE file_place <= 3;

CREATE TEMP TABLE hit_changes AS
SELECT c.* FROM changed_files f JOIN (SELECT merge_sha, pr_number, title, merged_at, ordinal, files, unnest(files) AS path FROM recent_changes) c ON c.path = f.path;

CREATE TEMP TABLE test_rows AS
WITH
companions AS (
    SELECT path AS hit_path, test, count(*) AS changes FROM (SELECT path, unnest(files) AS test FROM hit_changes) GROUP BY path, test HAVING count(*) >= 2
),
candidates AS (
    SELECT path, start_line, end_line, symbol, concat('calls ', markdown_code(hit)) AS why, hit_place AS preference
    FROM edges WHERE is_caller AND file_class(path) = 'test'
    UNION ALL
    SELECT f.path, NULL, NULL, NULL, concat('changed with ', markdown_code(c.hit_path), ' ', c.changes, ' times'), 3 * r.file_place + 1.0 / c.changes
    FROM companions c JOIN ranked_files r ON r.path = c.hit_path JOIN tip_files f ON f.path = c.test AND f.class = 'test'
    UNION ALL
    SELECT i.path, NULL, NULL, NULL, concat('imports ', markdown_code(f.path)), 100
    FROM changed_files f JOIN (tip t JOIN import_edges i ON i.branch = t.branch) ON i.imported_path = f.path WHERE file_class(i.path) = 'test'
)
SELECT 'tests' AS section, row_number() OVER (ORDER BY preference, path, start_line) AS place, path, start_line, end_line, symbol,
    concat(markdown_code(concat(path, ':' || start_line || '-' || end_line)), ' ' || markdown_code(symbol), ' ', why) AS text
FROM (SELECT * FROM candidates QUALIFY row_number() OVER (PARTITION BY path ORDER BY start_line IS NULL, preference, start_line, why) = 1)
ORDER BY place LIMIT 4;

CREATE TEMP TABLE change_rows AS
WITH
newest AS (
    SELECT merge_sha, pr_number, title, merged_at, ordinal, min(path) AS path
    FROM (SELECT *, row_number() OVER (PARTITION BY path ORDER BY ordinal DESC) AS age FROM hit_changes) WHERE age <= 2
    GROUP BY merge_sha, pr_number, title, merged_at, ordinal
),
comments AS (
    SELECT n.merge_sha, first_value(concat(markdown_text(coalesce(r.author, 'A reviewer'), 40), ': ', markdown_text(r.body, 160)) ORDER BY r.created_at, r.id) AS comment
    FROM newest n JOIN pr_reviews r ON r.pr_number = n.pr_number AND r.path = n.path WHERE NOT r.is_bot AND r.in_reply_to IS NULL GROUP BY n.merge_sha
)
SELECT 'changes' AS section, row_number() OVER (ORDER BY n.ordinal DESC) AS place,
    concat(to_char(n.merged_at, '%Y-%m-%d'), ' ', coalesce('#' || n.pr_number, left(n.merge_sha, 12)), ' ', markdown_text(n.title, 100), ', in ', markdown_code(n.path), chr(10) || '  - ' || c.comment) AS text
FROM newest n LEFT JOIN comments c ON c.merge_sha = n.merge_sha;

CREATE TEMP TABLE past AS
SELECT c.merge_sha, c.pr_number, c.year FROM recent_changes c
WHERE array_has($sections, 'conventions') AND c.merged_at > (SELECT max(merged_at) FROM recent_changes) - $habit_window;

-- include: review/rules.sql
-- include: review/attachments.sql

CREATE TEMP TABLE knowledge_rows AS
WITH
habits AS (
    SELECT CAST(support AS DOUBLE) / total AS share, concat(support, ' of ', total, ' changes to ', subject_text, ' also changed ', expected_text) AS text FROM file_rules
    UNION ALL
    SELECT 0, concat('Reviewers of ', support, ' changes wrote something like "', markdown_text(example, 120), '"') FROM review_rules
),
issue_hits AS (
    SELECT key, title, state, unnest(term_hits(search_terms(title), (SELECT terms FROM query_text))) AS hit
    FROM issues WHERE array_has($sections, 'qa') AND coalesce(key <> $issue, true)
),
like_issues AS (
    SELECT h.key, h.title, h.state, sum(w.in_passage) AS score
    FROM term_weights w JOIN issue_hits h ON h.hit['term'] = w.term GROUP BY h.key, h.title, h.state
    HAVING count(*) >= 3 AND 2 * count(*) FILTER (WHERE NOT w.is_pair) >= cardinality(string_to_array(search_terms(h.title), ' '))
)
SELECT 'conventions' AS section, row_number() OVER (ORDER BY share DESC, text) AS place, text FROM habits
UNION ALL
SELECT 'decisions', row_number() OVER (ORDER BY d.is_constraint DESC, d.is_pinned DESC, d.recorded_at DESC, d.id),
    concat(CASE WHEN d.is_constraint THEN 'Constraint ' ELSE 'Decision ' END, markdown_code(d.id), ' on ', markdown_code(a.path), ': ', markdown_text(d.value, 300))
FROM (SELECT id, min(path) AS path FROM attachments GROUP BY id) a JOIN live_decisions d ON d.id = a.id
UNION ALL
SELECT 'qa', row_number() OVER (ORDER BY score DESC, key),
    concat(CASE WHEN regexp_like(key, '^[0-9]+$') THEN '#' END, markdown_text(key, 40), ' (', state, ') ', markdown_text(title, 120))
FROM like_issues;
