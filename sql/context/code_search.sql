-- Scores each passage, file and path at the tip against the query, by BM25. Tests are not searched.
--
-- The weights were tuned on real issues (docs/figures.md).
--
-- needs: query_terms, query_text, tip_files
-- gives: searched_files (one row for each file, numbered by `file`)
-- gives: searched_passages (one row for each passage of those files)
-- gives: passage_postings (one row for each passage and query term that it has)
-- gives: file_postings (one row for each file and query term that it has)
-- gives: term_weights (one row for each query term, weighted by its rarity among files and among passages)
-- gives: passage_scores (one row for each passage that has a query term)
-- gives: file_scores (one row for each file that has a query term)
-- gives: path_scores (one row for each file whose path has a query term)

-- include: shared/index.sql
-- include: context/query.sql

-- BM25's k1 says how soon repeats of a term stop counting, and its b how much a long text is discounted.
SET passage_k1 = 1.2;
SET passage_b = 0.6;
SET file_k1 = 1.5;
SET file_b = 0.75;
-- What a term counts in a file's folders, where one in its name counts 1.
SET folder_term_weight = 0.5;
-- A licence says nothing of its file. These are its terms, in a passage that starts by this line.
SET licence_terms_pattern = '\b(?:copyright|spdx|licens)\b(?:.*\b(?:copyright|licens|warranti|damag|deal softwar)\b)?';
SET last_licence_start_line = 3;

CREATE TEMP TABLE searched_files AS
SELECT
    CAST(row_number() OVER (ORDER BY path) AS BIGINT) AS file, path, class, blob_id,
    search_terms(regexp_replace(path, '\.[^./]*$', '')) AS path_terms,
    search_terms(regexp_replace(path, '^.*/|\.[^./]*$', '', 'g')) AS file_name
FROM tip_files WHERE class <> 'test';

CREATE TEMP TABLE searched_passages AS
SELECT
    f.file, f.class = 'source' AS is_source, p.start_line, p.end_line, p.symbol, p.tokens, p.term_count,
    term_hits(
        CASE WHEN p.start_line <= $last_licence_start_line AND p.symbol IS NULL AND f.class <> 'docs'
            THEN regexp_replace(p.terms, $licence_terms_pattern, '') ELSE p.terms
        END,
        (SELECT terms FROM query_text)
    ) AS hits
FROM searched_files f JOIN passages p ON p.blob_id = f.blob_id;

CREATE TEMP TABLE passage_postings AS
SELECT file, is_source, start_line, term_count, hit['term'] AS term, hit['count'] AS count
FROM (SELECT file, is_source, start_line, term_count, unnest(hits) AS hit FROM searched_passages);

CREATE TEMP TABLE file_postings AS
SELECT file, term, sum(count) AS count, count(*) AS passages, bool_or(is_source) AS is_source
FROM passage_postings GROUP BY file, term;

CREATE TEMP TABLE file_sizes AS
SELECT file, bool_or(is_source) AS is_source, sum(term_count) AS term_count, count(*) AS passages
FROM searched_passages GROUP BY file;

-- Rarity is measured among source files only, so that a manual does not make a word common.
CREATE TEMP TABLE term_weights AS
WITH
totals AS (
    SELECT
        count(*) AS files, sum(passages) AS passages, avg(term_count) AS file_length,
        sum(term_count) / sum(passages) AS passage_length
    FROM file_sizes WHERE is_source OR (SELECT count(*) FROM file_sizes WHERE is_source) = 0
),
frequencies AS (
    SELECT term, count(*) AS files, sum(passages) AS passages FROM file_postings WHERE is_source GROUP BY term
)
SELECT
    q.term, q.is_pair, q.weight * rarity(coalesce(s.files, 0), t.files) AS in_file,
    q.weight * rarity(coalesce(s.passages, 0), t.passages) AS in_passage, t.file_length, t.passage_length
FROM totals t CROSS JOIN (query_terms q LEFT JOIN frequencies s ON s.term = q.term);

CREATE TEMP TABLE passage_scores AS
SELECT p.file, p.start_line,
    sum(
        w.in_passage * p.count / (p.count + $passage_k1 * (1 - $passage_b + $passage_b * p.term_count / w.passage_length))
    ) AS score
FROM term_weights w JOIN passage_postings p ON p.term = w.term
GROUP BY p.file, p.start_line;

CREATE TEMP TABLE file_scores AS
SELECT p.file,
    sum(w.in_file * p.count / (p.count + $file_k1 * (1 - $file_b + $file_b * z.term_count / w.file_length))) AS score
FROM file_sizes z JOIN (term_weights w JOIN file_postings p ON p.term = w.term) ON p.file = z.file
GROUP BY p.file;

CREATE TEMP TABLE path_scores AS
WITH
path_hits AS (
    SELECT file, file_name, unnest(term_hits(path_terms, (SELECT terms FROM query_text))) AS hit FROM searched_files
),
counted AS (
    SELECT file, file_name, hit['term'] AS term, count(*) OVER (PARTITION BY hit['term']) AS frequency FROM path_hits
)
SELECT c.file,
    sum(
        q.weight * rarity(c.frequency, (SELECT count(*) FROM searched_files))
            * CASE WHEN strpos(c.file_name, q.stem) > 0 THEN 1 ELSE $folder_term_weight END
    ) AS score
FROM query_terms q JOIN counted c ON c.term = q.term GROUP BY c.file;
