-- The files and ranges to read, best first.

-- Words alone find code only if one passage has much of the task, or many of its words and phrases.
CREATE TEMP TABLE text_floor AS
SELECT coalesce(bool_or(
    (p.words >= 2 AND p.covered >= 0.6 * t.weight) OR (p.words >= 3 AND p.covered >= 0.4 * t.weight) OR p.words + 2 * least(p.pairs, p.words) >= 8
), false) AS is_reached
FROM (SELECT sum(in_passage) AS weight FROM term_weights WHERE is_topic AND NOT is_pair) t CROSS JOIN passage_scores p;

CREATE TEMP TABLE file_signals AS
WITH
signals AS (
    SELECT f.path, 'file' AS signal, s.score FROM searched_files f JOIN file_scores s ON s.file = f.file
    UNION ALL
    SELECT f.path, 'passage', s.score / (s.place * s.place)
    FROM searched_files f JOIN (SELECT *, row_number() OVER (PARTITION BY file ORDER BY score DESC) AS place FROM passage_scores) s ON s.file = f.file AND s.place <= 3
    UNION ALL
    SELECT f.path, 'rare', s.score
    FROM searched_files f JOIN (
        SELECT p.file, q.weight / count(*) OVER (PARTITION BY p.term) AS score, count(*) OVER (PARTITION BY p.term) AS holders
        FROM query q JOIN file_postings p ON p.term = q.term AND p.is_source
    ) s ON s.file = f.file AND s.holders <= 3
    UNION ALL
    SELECT f.path, 'path', s.score FROM searched_files f JOIN path_scores s ON s.file = f.file
    UNION ALL
    SELECT f.path, 'history', s.score FROM searched_files f JOIN history_scores s ON s.file = f.file
    UNION ALL
    SELECT path, CASE WHEN is_code THEN 'symbol' ELSE 'word' END, strength / overloads FROM named_symbols
    UNION ALL
    SELECT path, 'frame', strength FROM framed
    UNION ALL
    -- A file such as `setup.cfg` is more often the reporter's own than the repository's.
    SELECT path, 'named', least(weight, 1) / rivals * CASE WHEN class = 'source' OR strpos(path, '/') > 0 AND fit > 1000 THEN 1 ELSE 0.3 END
    FROM named_files WHERE kind = 'path' AND rivals <= 5
),
pivoted AS (
    SELECT path, file_class(path) AS class,
        max(score) FILTER (WHERE signal = 'file') AS file, sum(score) FILTER (WHERE signal = 'passage') AS passage,
        sum(score) FILTER (WHERE signal = 'rare') AS rare, max(score) FILTER (WHERE signal = 'path') AS path_words, max(score) FILTER (WHERE signal = 'history') AS history,
        sum(score) FILTER (WHERE signal IN ('symbol', 'word')) AS symbol, max(score) FILTER (WHERE signal = 'frame') AS frame,
        max(score) FILTER (WHERE signal = 'named') AS named, bool_or(signal IN ('symbol', 'frame', 'named')) AS is_referred_to
    FROM signals GROUP BY path
),
best AS (
    SELECT
        coalesce(max(file) FILTER (WHERE class = 'source'), max(file)) AS file, coalesce(max(passage) FILTER (WHERE class = 'source'), max(passage)) AS passage,
        max(rare) AS rare, max(path_words) AS path_words, max(history) AS history, max(symbol) AS symbol
    FROM pivoted
)
SELECT p.path, p.class, p.is_referred_to,
    coalesce(p.file / b.file, 0) AS file, coalesce(p.passage / b.passage, 0) AS passage, coalesce(p.path_words / greatest(b.path_words, 10), 0) AS path_words,
    coalesce(p.rare / b.rare, 0) AS rare, coalesce(p.history / b.history, 0) AS history, coalesce(p.symbol / greatest(b.symbol, 1), 0) AS symbol, coalesce(p.frame, 0) AS frame,
    coalesce(p.named, 0) AS named, coalesce(ln(1 + f.churn) / ln(2 + max(f.churn) OVER ()), 0) AS churn
FROM best b CROSS JOIN pivoted p LEFT JOIN tip_files f ON f.path = p.path
WHERE p.is_referred_to OR (SELECT is_reached FROM text_floor);

-- A task that is little but a name or a path asks for that.
CREATE TEMP TABLE ranked_files AS
WITH
focus AS (SELECT 1 + 50.0 / (5 + count(*) * count(*)) AS focus FROM query WHERE NOT is_pair),
scored AS (
    SELECT path, class, is_referred_to, named,
        (0.4 * file + 1.1 * passage + 0.3 * rare + 0.35 * path_words + 0.55 * history + 0.1 * churn) * CASE WHEN is_code THEN 1 ELSE 0.3 END
            + (0.45 * symbol + 0.65 * frame + 0.8 * named) * CASE WHEN is_referred_to THEN focus ELSE 1 END * CASE WHEN is_code THEN 1 ELSE 0.6 END AS score
    -- A file with no extension is seldom code.
    FROM focus CROSS JOIN (SELECT *, class = 'source' AND strpos(split_part(path, '/', -1), '.') > 0 AS is_code FROM file_signals)
)
SELECT *, row_number() OVER (ORDER BY score DESC, path) AS file_place
FROM (SELECT *, max(score) OVER () AS best FROM scored)
WHERE score >= 0.35 * best
ORDER BY file_place LIMIT 8;

-- A reference points at the passage around its line, or at the whole of a short definition.
CREATE TEMP TABLE spots AS
WITH
own_passages AS (
    SELECT r.path, p.start_line, p.end_line, p.symbol, p.tokens, coalesce(s.score / max(s.score) OVER (PARTITION BY r.path), 0) AS text
    FROM ranked_files r JOIN searched_files f ON f.path = r.path JOIN searched p ON p.file = f.file
    LEFT JOIN passage_scores s ON s.file = p.file AND s.start_line = p.start_line
),
own_symbols AS (SELECT s.* FROM ranked_files r JOIN tip_symbols s ON s.path = r.path),
pointers AS (
    SELECT path, line, 0.3 + strength AS strength, 'in the stack trace' AS why FROM framed
    UNION ALL
    SELECT path, line, 1.5, 'named by line' FROM named_files WHERE kind = 'path' AND line IS NOT NULL
    UNION ALL
    SELECT path, start_line, CASE WHEN is_code THEN 0.2 ELSE 0 END + least(strength, 1),
        CASE WHEN NOT is_code THEN NULL WHEN likeness < 1 THEN 'named loosely' ELSE 'named' END
    FROM named_symbols
),
-- Tests have no passages.
pointed_symbols AS (
    SELECT s.path, s.start_line, s.end_line, s.number AS symbol, s.tokens, p.strength, p.why
    FROM pointers p JOIN own_symbols s ON s.path = p.path AND p.line BETWEEN s.start_line AND s.end_line
    WHERE s.end_line - s.start_line < 80 AND p.why IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY p.path, p.line, p.why ORDER BY s.number DESC) = 1
),
pointed_passages AS (
    SELECT o.path, o.start_line, o.end_line, o.symbol, o.tokens, o.text + coalesce(max(p.strength), 0) AS score, first_value(p.why ORDER BY p.strength DESC) AS why
    FROM own_passages o LEFT JOIN pointers p ON p.path = o.path AND p.line BETWEEN o.start_line AND o.end_line
    GROUP BY o.path, o.start_line, o.end_line, o.symbol, o.tokens, o.text
),
candidates AS (
    SELECT * FROM pointed_passages
    UNION ALL
    SELECT s.path, s.start_line, s.end_line, s.symbol, s.tokens, s.strength + coalesce(max(o.text), 0) + 0.01, s.why
    FROM pointed_symbols s LEFT JOIN own_passages o ON o.path = s.path AND o.start_line <= s.end_line AND s.start_line <= o.end_line
    GROUP BY s.path, s.start_line, s.end_line, s.symbol, s.tokens, s.strength, s.why
    HAVING NOT coalesce(bool_or(o.symbol = s.symbol AND o.end_line >= s.end_line), false)
    UNION ALL
    -- A short file that is named is read whole, and so is one in which nothing can be named.
    SELECT r.path, 1, f.line_count, NULL, f.tokens, CASE WHEN r.named > 0 AND f.tokens <= 1500 THEN 1.1 ELSE -1 END, CASE WHEN r.is_referred_to THEN 'named' END
    FROM ranked_files r LEFT JOIN tip_files f ON f.path = r.path
)
SELECT c.*, s.qualified_name, s.complexity, s.start_line AS symbol_start,
    row_number() OVER (PARTITION BY c.path ORDER BY c.score DESC, s.complexity DESC NULLS LAST, c.start_line) AS place, max(c.score) OVER (PARTITION BY c.path) AS best
FROM candidates c LEFT JOIN own_symbols s ON s.path = c.path AND s.number = c.symbol;

CREATE TEMP TABLE hits AS
WITH
leading AS (
    SELECT s.*, r.file_place, r.score AS file_score FROM ranked_files r JOIN spots s ON s.path = r.path
    WHERE s.place = 1 OR (s.score >= 0.4 * s.best AND s.score >= 0 AND s.place <= greatest(2, 12 - 2 * r.file_place))
),
-- A range inside a better one adds nothing, and nor does a whole file after a part of it.
apart AS (
    SELECT s.* FROM leading s LEFT ANTI JOIN leading better
        ON better.path = s.path AND better.place < s.place
            AND ((better.start_line <= s.start_line AND s.end_line <= better.end_line) OR (s.symbol IS NULL AND s.start_line = 1 AND s.end_line >= better.end_line))
)
SELECT * EXCLUDE (place, best), row_number() OVER (PARTITION BY path ORDER BY place) AS place,
    row_number() OVER (ORDER BY file_score * CASE WHEN best > 0 THEN 0.5 + 0.5 * score / best ELSE 1 END - 0.01 * place DESC, path, place) AS hit_place
FROM apart;
