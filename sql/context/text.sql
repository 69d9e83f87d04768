-- BM25 of the task's terms on each passage, each file, each path, and the messages of past changes.

CREATE TEMP TABLE query AS
WITH
found AS (SELECT unnest(task_terms(text)) AS t FROM task),
weighed AS (
    SELECT t['term'] AS stem, strpos(t['term'], ' ') > 0 AS is_pair,
        -- Any thread or report has these words, so they count less, and do not show that a text is about code.
        NOT array_has_all(string_to_array(search_terms(
            'agree answer appreciate ask awesome bug bump call check close comment confirm day done error file fine fix get go going happy help here
            home idea issue know last later let lgtm like line look make maybe merge morning need new news next no not now ok one open plan problem
            question ready recent release review right say see seem soon sorry sound still sure take tell think time today tomorrow traceback try
            update use wait want way week weekend welcome well work yes yet
            actual behavior behaviour case code current example expected following output reproduce result run steps version'
        ), ' '), string_to_array(t['term'], ' ')) AS is_topic,
        -- However long a pasted log is, it weighs no more than a paragraph.
        3.5 * least(t['title'], 1) + ln(1 + 1.5 * t['prose'] + 0.5 * t['pasted'] * least(1, 150.0 / (1 + sum(t['pasted']) OVER ()))) AS weight
    FROM found
)
SELECT CAST(row_number() OVER (ORDER BY weight DESC, is_pair, stem) AS BIGINT) AS term, stem, is_pair, is_topic,
    weight * CASE WHEN is_pair THEN 0.6 ELSE 1 END * CASE WHEN is_topic THEN 1 ELSE 0.5 END AS weight
FROM weighed ORDER BY term LIMIT 500;

CREATE TEMP TABLE query_text AS SELECT string_agg(stem, ',' ORDER BY term) AS terms FROM query;

CREATE TEMP TABLE searched_files AS
SELECT CAST(row_number() OVER (ORDER BY path) AS BIGINT) AS file, path, class, blob_id FROM tip_files WHERE class <> 'test';

CREATE TEMP TABLE searched AS
SELECT f.file, f.class = 'source' AS is_source, p.start_line, p.end_line, p.symbol, p.tokens, p.term_count, term_hits(p.terms, (SELECT terms FROM query_text)) AS hits
FROM searched_files f JOIN passages p ON p.blob_id = f.blob_id;

CREATE TEMP TABLE postings AS
SELECT file, is_source, start_line, term_count, hit['term'] AS term, hit['count'] AS count
FROM (SELECT file, is_source, start_line, term_count, unnest(hits) AS hit FROM searched);

CREATE TEMP TABLE file_postings AS
SELECT file, term, sum(count) AS count, count(*) AS passages, bool_or(is_source) AS is_source FROM postings GROUP BY file, term;

CREATE TEMP TABLE sizes AS
SELECT file, bool_or(is_source) AS is_source, sum(term_count) AS term_count, count(*) AS passages FROM searched GROUP BY file;

-- Rarity is that among source files, so that a manual does not make a word common.
CREATE TEMP TABLE term_weights AS
WITH
totals AS (
    SELECT count(*) AS files, sum(passages) AS passages, avg(term_count) AS file_length, sum(term_count) / sum(passages) AS passage_length
    FROM sizes WHERE is_source OR (SELECT count(*) FROM sizes WHERE is_source) = 0
),
spread AS (SELECT term, count(*) AS files, sum(passages) AS passages FROM file_postings WHERE is_source GROUP BY term)
SELECT
    q.term, q.is_pair, q.is_topic, q.weight * rarity(coalesce(s.files, 0), t.files) AS in_file, q.weight * rarity(coalesce(s.passages, 0), t.passages) AS in_passage,
    t.file_length, t.passage_length
FROM totals t CROSS JOIN (query q LEFT JOIN spread s ON s.term = q.term);

CREATE TEMP TABLE passage_scores AS
SELECT p.file, p.start_line, sum(w.in_passage * p.count / (p.count + 1.2 * (0.4 + 0.6 * p.term_count / w.passage_length))) AS score,
    count(*) FILTER (WHERE w.is_topic AND NOT w.is_pair) AS words, count(*) FILTER (WHERE w.is_topic AND w.is_pair) AS pairs,
    sum(w.in_passage) FILTER (WHERE w.is_topic AND NOT w.is_pair) AS covered
FROM term_weights w JOIN postings p ON p.term = w.term
GROUP BY p.file, p.start_line;

CREATE TEMP TABLE file_scores AS
SELECT p.file, sum(w.in_file * p.count / (p.count + 1.5 * (0.25 + 0.75 * z.term_count / w.file_length))) AS score
FROM sizes z JOIN (term_weights w JOIN file_postings p ON p.term = w.term) ON p.file = z.file
GROUP BY p.file;

CREATE TEMP TABLE path_scores AS
WITH
hits AS (
    SELECT file, unnest(term_hits(search_terms(regexp_replace(path, '\.[^./]*$', '')), (SELECT terms FROM query_text))) AS hit,
        search_terms(regexp_replace(path, '^.*/|\.[^./]*$', '', 'g')) AS base
    FROM searched_files
),
counted AS (SELECT file, base, hit['term'] AS term, count(*) OVER (PARTITION BY hit['term']) AS holders FROM hits)
SELECT c.file, sum(q.weight * rarity(c.holders, (SELECT count(*) FROM searched_files)) * CASE WHEN strpos(c.base, q.stem) > 0 THEN 1 ELSE 0.5 END) AS score
FROM query q JOIN counted c ON c.term = q.term GROUP BY c.file;

CREATE TEMP TABLE recent_changes AS
SELECT c.merge_sha, c.pr_number, c.title, c.merged_at, c.ordinal, c.year, c.files, left(c.body, 1500) AS body
FROM (SELECT merge_sha FROM line ORDER BY ordinal DESC LIMIT 5000) l JOIN pr_history c ON c.merge_sha = l.merge_sha
WHERE c.touches_source AND cardinality(c.files) <= $mass_change;

CREATE TEMP TABLE message_postings AS
WITH
messages AS (SELECT merge_sha, search_terms(concat(title, ' ', body)) AS terms FROM recent_changes),
hits AS (SELECT merge_sha, length(terms) AS length, unnest(term_hits(terms, (SELECT terms FROM query_text))) AS hit FROM messages)
SELECT merge_sha, length, hit['term'] AS term, hit['count'] AS count FROM hits;

-- The changes that read most like the task vote for the files that they touched.
CREATE TEMP TABLE history_scores AS
WITH
weights AS (
    SELECT q.term, q.weight * rarity(count(*), (SELECT count(*) FROM recent_changes)) AS weight
    FROM query q JOIN message_postings p ON p.term = q.term GROUP BY q.term, q.weight
),
likest AS (
    SELECT p.merge_sha, sum(w.weight * p.count / (p.count + 1.2 * (0.5 + 0.5 * p.length / 120.0))) AS score
    FROM weights w JOIN message_postings p ON p.term = w.term GROUP BY p.merge_sha ORDER BY score DESC, p.merge_sha LIMIT 30
),
touched AS (SELECT l.merge_sha, l.score, unnest(c.files) AS path FROM likest l JOIN recent_changes c ON c.merge_sha = l.merge_sha),
votes AS (
    SELECT coalesce(a.lineage, t.path) AS lineage, t.score * t.score / count(*) OVER (PARTITION BY t.merge_sha) AS vote
    FROM (SELECT * FROM touched WHERE file_class(path) = 'source') t LEFT JOIN path_aliases a ON a.path = t.path
)
SELECT f.file, sum(v.vote) AS score
FROM votes v JOIN (path_aliases a RIGHT JOIN searched_files f ON f.path = a.path) ON v.lineage = coalesce(a.lineage, f.path)
GROUP BY f.file;
