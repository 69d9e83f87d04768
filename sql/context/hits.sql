-- The ranges to read in `ranked_files`.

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
