-- The signals that compare the report's words and meaning with each candidate's diff, messages and paths.
--
-- takes: pass (the stage with the candidates to score)
-- needs: report_terms, report_vector, term_lists, {{pass}}, {{pass}}_terms, $bm25_base, $bm25_length_weight
-- needs: $code_classes, $code_pattern, $file_name_divisor, $file_similarity_exponent, $has_code_terms, $model
-- needs: $stemmed_hunk_characters, $weighs_folders
-- gives: {{pass}}_files (one row for each candidate and file of code that it edits)
-- gives: {{pass}}_term_scores (one row for each signal, document and term of the report that it has)
-- gives: {{pass}}_text_signals (one row for each candidate and signal; `detail` is the file behind it)

-- include: regressions/evidence.sql
-- include: regressions/weights.sql
-- include: shared/terms.sql (searched = {{pass}})

CREATE TEMP TABLE {{pass}}_files AS
WITH
edited AS (
    SELECT c.id, f.path, f.class, f.additions
    FROM {{pass}} c JOIN file_changes f ON f.year = c.year AND f.merge_sha = c.merge_sha
    UNION ALL
    SELECT id, path, file_class(path), 0 FROM (SELECT id, unnest(files) AS path FROM {{pass}} WHERE merge_sha IS NULL)
),
diff_terms AS (
    SELECT c.id, t.path, t.symbols, t.terms
    FROM {{pass}} c JOIN edit_terms t ON t.year = c.year AND t.merge_sha = c.merge_sha WHERE $has_code_terms
    UNION ALL
    SELECT c.id, h.path, array_agg(h.symbol),
        string_agg(search_terms(left(h.hunk, $stemmed_hunk_characters)), ' ' ORDER BY h.new_start)
    FROM {{pass}} c JOIN hunks h ON h.year = c.year AND h.merge_sha = c.merge_sha
    WHERE NOT $has_code_terms AND h.kind <> 'whitespace'
        AND array_has($code_classes, h.class) AND regexp_like(h.path, $code_pattern)
    GROUP BY c.id, h.path
),
code_files AS (
    SELECT id, path, additions, CAST(dense_rank() OVER (ORDER BY path) AS BIGINT) AS file FROM edited
    WHERE array_has($code_classes, class) AND regexp_like(path, $code_pattern)
)
SELECT c.*, t.symbols, t.terms, octet_length(t.terms) AS length,
    term_hits(t.terms, (SELECT in_code FROM term_lists)) AS hits
FROM code_files c LEFT JOIN diff_terms t ON t.id = c.id AND t.path = c.path;

-- The texts to score by BM25. For `diff` and `words` a `document` is a candidate, and for the other signals a file.
CREATE TEMP TABLE {{pass}}_texts AS
WITH
file_paths AS (SELECT DISTINCT file, path FROM {{pass}}_files),
prose AS (
    -- The title counts twice.
    SELECT 'words' AS signal, id AS document, concat_ws(' ', title_terms, title_terms, body_terms) AS terms
    FROM {{pass}}_terms
    UNION ALL
    SELECT 'words', c.id, t.terms FROM {{pass}} c JOIN commit_terms t ON t.merge_sha = c.merge_sha
    UNION ALL
    SELECT 'file_name', file, name_terms([path]) FROM file_paths
    UNION ALL
    SELECT 'folder', file, search_terms(regexp_replace(path, '[^/]*$', '')) FROM file_paths WHERE $weighs_folders
)
SELECT 'diff' AS signal, id AS document, length, hits FROM {{pass}}_files WHERE length > 0
UNION ALL
SELECT 'path', file, length, hits FROM {{pass}}_files WHERE length > 0
UNION ALL
SELECT signal, document, octet_length(terms), term_hits(terms, q.in_prose)
FROM term_lists q CROSS JOIN prose WHERE terms <> '';

CREATE TEMP TABLE {{pass}}_term_counts AS
SELECT signal, document, hit['term'] AS term_id, sum(hit['count']) AS times
FROM (SELECT signal, document, unnest(hits) AS hit FROM {{pass}}_texts) GROUP BY 1, 2, 3;

CREATE TEMP TABLE {{pass}}_term_scores AS
WITH
document_sizes AS (
    SELECT signal, document, length / avg(length) OVER (PARTITION BY signal) AS relative_length,
        count(*) OVER (PARTITION BY signal) AS documents
    FROM (SELECT signal, document, sum(length) AS length FROM {{pass}}_texts GROUP BY signal, document)
),
frequencies AS (
    SELECT c.signal, c.term_id, max(t.weight) AS weight, count(*) AS frequency
    FROM report_terms t JOIN {{pass}}_term_counts c ON c.term_id = t.term_id GROUP BY c.signal, c.term_id
)
SELECT c.signal, c.document, c.term_id,
    s.weight * rarity(s.frequency, u.documents) * c.times
        / (c.times + $bm25_base + $bm25_length_weight * u.relative_length) AS score
FROM frequencies s
JOIN (document_sizes u JOIN {{pass}}_term_counts c ON c.signal = u.signal AND c.document = u.document)
    ON c.signal = s.signal AND c.term_id = s.term_id;

-- Each document's BM25 score, as a share of the best.
CREATE TEMP TABLE {{pass}}_similarity AS
SELECT signal, document, value / max(value) OVER (PARTITION BY signal) AS value
FROM (SELECT signal, document, sum(score) AS value FROM {{pass}}_term_scores GROUP BY signal, document);

CREATE TEMP TABLE {{pass}}_text_signals AS
WITH
similar_files AS (
    SELECT document AS file,
        sum(CASE signal WHEN 'path' THEN value WHEN 'file_name' THEN value / $file_name_divisor ELSE 0 END) AS similarity,
        max(value) FILTER (WHERE signal = 'file_name') AS name, max(value) FILTER (WHERE signal = 'folder') AS folder
    FROM {{pass}}_similarity WHERE signal IN ('path', 'file_name', 'folder') GROUP BY document
),
-- The bug is likely in the file that is most like the report, and in the change that wrote most of its new lines.
file_edits AS (
    SELECT e.id, e.path, f.name, f.folder,
        CASE WHEN f.similarity > 0 THEN exp($file_similarity_exponent * f.similarity)
            * sqrt((e.additions + 1.0) / sum(e.additions + 1) OVER (PARTITION BY e.file))
        END AS authorship
    FROM similar_files f JOIN {{pass}}_files e ON e.file = f.file
),
by_file AS (
    SELECT id, unnest(['path', 'file_name', 'folder']) AS signal, unnest([authorship, name, folder]) AS value, path
    FROM file_edits
),
by_embedding AS (
    SELECT c.id, 1 - cosine_distance(v.vector, r.vector) AS value
    FROM (report_vector r CROSS JOIN {{pass}} c) JOIN change_vectors v ON v.year = c.year AND v.merge_sha = c.merge_sha
    WHERE v.model = $model AND cardinality(v.vector) = cardinality(r.vector)
)
SELECT document AS id, signal, value, NULL AS detail FROM {{pass}}_similarity WHERE signal IN ('diff', 'words')
UNION ALL
SELECT id, signal, max(value), first_value(path ORDER BY value DESC, path)
FROM by_file WHERE value > 0 GROUP BY id, signal
UNION ALL
SELECT id, 'age', cume_dist() OVER (ORDER BY id), NULL FROM {{pass}}
UNION ALL
SELECT id, 'embedding', greatest(value - avg(value) OVER (), 0), NULL FROM by_embedding;
