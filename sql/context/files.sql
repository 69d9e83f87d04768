-- Combines the signals of each file into one score, and picks the files to read.
--
-- The weights and thresholds were tuned on real issues (docs/figures.md).
--
-- needs: file_postings, file_scores, frame_lines, history_scores, named_files, named_symbols, passage_scores
-- needs: path_scores, query_terms, searched_files, text_match, tip, tip_files, $whole_path_fit
-- gives: ranked_files (one row for each file to read; `file_rank` is 1 for the best)

-- include: context/named_files.sql
-- include: context/named_symbols.sql
-- include: context/code_search.sql
-- include: context/history_search.sql
-- include: context/relevance.sql

-- How many of a file's best passages count. The nth counts 1/n² of its score.
SET max_scored_passages = 3;
-- A term is rare if at most this many source files have it.
SET max_rare_term_files = 3;
-- A path that fits more files than this names none of them.
SET max_path_alternatives = 5;
-- What a file that is not source counts if only its name is given. A `setup.cfg` is more often the reporter's own.
SET bare_file_name_weight = 0.3;
-- A path's score is divided by the best, or by this if that is more, so that a weak best match stays weak.
SET full_path_score = 10;

-- The signals that come from words.
SET file_text_weight = 0.4;
SET passage_text_weight = 1.1;
SET rare_term_weight = 0.3;
SET path_words_weight = 0.35;
SET history_weight = 0.55;
SET churn_weight = 0.1;
-- The signals that come from an outright reference.
SET named_symbol_weight = 0.45;
SET frame_weight = 0.65;
SET named_file_weight = 0.8;
-- What each kind counts in a file that is not code.
SET non_code_text_weight = 0.3;
SET non_code_reference_weight = 0.6;
-- A task that is little but a name or a path asks for that. References are multiplied by 1 + this / (offset + words²).
SET short_task_boost = 50.0;
SET short_task_offset = 5;

-- A fault often lies in what the likeliest files import. This many of them pass on this share of their score.
SET max_importing_files = 4;
SET imported_share = 0.15;
-- That lifts a file to at most this share of the best score, and so never to first place.
SET max_lifted_share = 0.99;

-- A pack has the files with this share of the best score, up to this many.
SET min_file_share = 0.35;
SET max_pack_files = 8;

-- One row for each file, with a column for each signal. Most are scaled so that the best file has 1.
CREATE TEMP TABLE file_signals AS
WITH
signals AS (
    SELECT f.path, 'file' AS signal, s.score FROM searched_files f JOIN file_scores s ON s.file = f.file
    UNION ALL
    SELECT f.path, 'passage', s.score / (s.rank * s.rank)
    FROM searched_files f
    JOIN (SELECT *, row_number() OVER (PARTITION BY file ORDER BY score DESC) AS rank FROM passage_scores) s
        ON s.file = f.file AND s.rank <= $max_scored_passages
    UNION ALL
    SELECT f.path, 'rare', s.score
    FROM searched_files f JOIN (
        SELECT p.file, q.weight / count(*) OVER (PARTITION BY p.term) AS score,
            count(*) OVER (PARTITION BY p.term) AS frequency
        FROM query_terms q JOIN file_postings p ON p.term = q.term AND p.is_source
    ) s ON s.file = f.file AND s.frequency <= $max_rare_term_files
    UNION ALL
    SELECT f.path, 'path', s.score FROM searched_files f JOIN path_scores s ON s.file = f.file
    UNION ALL
    SELECT f.path, 'history', s.score FROM searched_files f JOIN history_scores s ON s.file = f.file
    UNION ALL
    SELECT path, CASE WHEN NOT is_code THEN 'word' WHEN is_name THEN 'symbol' ELSE 'type' END, strength / overloads
    FROM named_symbols
    UNION ALL
    SELECT path, 'frame', strength FROM frame_lines
    UNION ALL
    SELECT path, 'named', least(weight, 1) / alternatives * CASE
        WHEN class = 'source' OR strpos(path, '/') > 0 AND fit > $whole_path_fit THEN 1 ELSE $bare_file_name_weight
    END
    FROM named_files WHERE kind = 'path' AND alternatives <= $max_path_alternatives
),
by_file AS (
    SELECT path, file_class(path) AS class,
        max(score) FILTER (WHERE signal = 'file') AS file,
        sum(score) FILTER (WHERE signal = 'passage') AS passage,
        sum(score) FILTER (WHERE signal = 'rare') AS rare,
        max(score) FILTER (WHERE signal = 'path') AS path_words,
        max(score) FILTER (WHERE signal = 'history') AS history,
        sum(score) FILTER (WHERE signal IN ('symbol', 'type', 'word')) AS symbol,
        max(score) FILTER (WHERE signal = 'frame') AS frame,
        max(score) FILTER (WHERE signal = 'named') AS named,
        bool_or(signal IN ('symbol', 'type', 'frame', 'named')) AS is_referred_to,
        bool_or(signal IN ('symbol', 'frame', 'named')) AS is_named_outright
    FROM signals GROUP BY path
),
best AS (
    SELECT
        coalesce(max(file) FILTER (WHERE class = 'source'), max(file)) AS file,
        coalesce(max(passage) FILTER (WHERE class = 'source'), max(passage)) AS passage,
        max(rare) AS rare, max(path_words) AS path_words, max(history) AS history, max(symbol) AS symbol
    FROM by_file
)
SELECT p.path, p.class, p.is_referred_to,
    coalesce(p.file / b.file, 0) AS file,
    coalesce(p.passage / b.passage, 0) AS passage,
    coalesce(p.path_words / greatest(b.path_words, $full_path_score), 0) AS path_words,
    coalesce(p.rare / b.rare, 0) AS rare,
    coalesce(p.history / b.history, 0) AS history,
    coalesce(p.symbol / greatest(b.symbol, 1), 0) AS symbol,
    coalesce(p.frame, 0) AS frame,
    coalesce(p.named, 0) AS named,
    coalesce(ln(1 + f.churn) / ln(2 + max(f.churn) OVER ()), 0) AS churn
FROM best b CROSS JOIN by_file p LEFT JOIN tip_files f ON f.path = p.path
WHERE p.is_named_outright OR (SELECT is_strong FROM text_match);

CREATE TEMP TABLE scored_files AS
WITH
short_task AS (
    SELECT 1 + $short_task_boost / ($short_task_offset + count(*) * count(*)) AS boost FROM query_terms WHERE NOT is_pair
),
scored AS (
    SELECT path, class, is_referred_to, named,
        (
            $file_text_weight * file + $passage_text_weight * passage + $rare_term_weight * rare
                + $path_words_weight * path_words + $history_weight * history + $churn_weight * churn
        ) * CASE WHEN is_code THEN 1 ELSE $non_code_text_weight END
        + ($named_symbol_weight * symbol + $frame_weight * frame + $named_file_weight * named)
            * CASE WHEN is_referred_to THEN boost ELSE 1 END
            * CASE WHEN is_code THEN 1 ELSE $non_code_reference_weight END AS score
    FROM short_task
    -- A file with no extension is seldom code.
    CROSS JOIN (SELECT *, class = 'source' AND strpos(split_part(path, '/', -1), '.') > 0 AS is_code FROM file_signals)
)
SELECT *, max(score) OVER () AS best FROM scored;

CREATE TEMP TABLE ranked_files AS
WITH
-- A file that everything imports gains little.
import_bonuses AS (
    SELECT f.path, $imported_share * sum(b.score / sqrt(1 + f.fan_in)) AS score
    FROM (SELECT * FROM scored_files ORDER BY score DESC, path LIMIT $max_importing_files) b
    JOIN (tip t JOIN import_edges e ON e.branch = t.branch) ON e.path = b.path
    JOIN tip_files f ON f.path = e.imported_path
    GROUP BY f.path
),
lifted AS (
    SELECT s.* EXCLUDE (score),
        greatest(s.score, least(s.score + coalesce(l.score, 0), $max_lifted_share * s.best)) AS score
    FROM import_bonuses l RIGHT JOIN scored_files s ON s.path = l.path
)
SELECT *, row_number() OVER (ORDER BY score DESC, path) AS file_rank FROM lifted
WHERE score >= $min_file_share * best
ORDER BY file_rank LIMIT $max_pack_files;
