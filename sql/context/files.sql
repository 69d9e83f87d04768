-- The files to read, best first.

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
CREATE TEMP TABLE scored_files AS
WITH
focus AS (SELECT 1 + 50.0 / (5 + count(*) * count(*)) AS focus FROM query WHERE NOT is_pair),
scored AS (
    SELECT path, class, is_referred_to, named,
        (0.4 * file + 1.1 * passage + 0.3 * rare + 0.35 * path_words + 0.55 * history + 0.1 * churn) * CASE WHEN is_code THEN 1 ELSE 0.3 END
            + (0.45 * symbol + 0.65 * frame + 0.8 * named) * CASE WHEN is_referred_to THEN focus ELSE 1 END * CASE WHEN is_code THEN 1 ELSE 0.6 END AS score
    -- A file with no extension is seldom code.
    FROM focus CROSS JOIN (SELECT *, class = 'source' AND strpos(split_part(path, '/', -1), '.') > 0 AS is_code FROM file_signals)
)
SELECT *, max(score) OVER () AS best FROM scored;

-- A fault often lies in what the likeliest files import, unless everything imports it. That lifts
-- a file, but not to first place.
CREATE TEMP TABLE ranked_files AS
WITH
lent AS (
    SELECT f.path, 0.15 * sum(b.score / sqrt(1 + f.fan_in)) AS score
    FROM (SELECT * FROM scored_files ORDER BY score DESC, path LIMIT 4) b
    JOIN (tip t JOIN import_edges e ON e.branch = t.branch) ON e.path = b.path JOIN tip_files f ON f.path = e.imported_path
    GROUP BY f.path
),
lifted AS (
    SELECT s.* EXCLUDE (score), greatest(s.score, least(s.score + coalesce(l.score, 0), 0.99 * s.best)) AS score
    FROM lent l RIGHT JOIN scored_files s ON s.path = l.path
)
SELECT *, row_number() OVER (ORDER BY score DESC, path) AS file_place FROM lifted
WHERE score >= 0.35 * best
ORDER BY file_place LIMIT 8;
