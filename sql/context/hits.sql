-- The ranges of lines to read in `ranked_files`.
--
-- A passage scores up to 1 by its words, and a reference to one of its lines adds to that.
-- The weights and thresholds were tuned on real issues (docs/figures.md).
--
-- needs: file_texts, frame_lines, named_files, named_symbols, passage_scores, ranked_files, searched_files
-- needs: searched_passages, tip_files, tip_symbols
-- gives: hits (one row for each range; `rank` orders those of one file, and `hit_rank` all of them)

-- include: context/files.sql
-- include: context/licences.sql

-- What a reference adds. A frame and a name add their own strength too.
SET frame_bonus = 0.3;
SET named_line_bonus = 1.5;
SET code_name_bonus = 0.2;
-- A reference into a definition shorter than this offers all of it, and the bonus puts that ahead of its parts.
SET short_definition_lines = 80;
SET whole_definition_bonus = 0.01;
-- A named file of up to this many tokens is read whole. Its score beats any passage that only has words.
SET short_file_tokens = 1500;
SET short_file_score = 1.1;

-- Beside its best range, a file lists those with this share of the best score.
SET min_range_share = 0.4;
-- A file lists at most the budget less the step times its rank, but it may always list the minimum.
SET file_range_budget = 12;
SET file_range_step = 2;
SET min_file_ranges = 2;
-- In the order of all ranges, this share of a file's score depends on how the range compares with the file's best.
SET range_score_share = 0.5;
-- And each later range of a file loses this, so that files take turns.
SET later_range_penalty = 0.01;

CREATE TEMP TABLE scored_ranges AS
WITH
licences AS (SELECT path, licence_lines FROM file_texts),
file_passages AS (
    SELECT r.path, p.start_line, p.end_line, p.symbol, p.tokens,
        coalesce(s.score / max(s.score) OVER (PARTITION BY r.path), 0) AS text_score
    FROM ranked_files r JOIN searched_files f ON f.path = r.path JOIN searched_passages p ON p.file = f.file
    LEFT JOIN passage_scores s ON s.file = p.file AND s.start_line = p.start_line
    LEFT ANTI JOIN licences l ON l.path = r.path AND p.end_line <= l.licence_lines
),
file_symbols AS (SELECT s.* FROM ranked_files r JOIN tip_symbols s ON s.path = r.path),
referenced_lines AS (
    SELECT path, line, $frame_bonus + strength AS strength, 'in the stack trace' AS why FROM frame_lines
    UNION ALL
    SELECT path, line, $named_line_bonus, 'named by line' FROM named_files WHERE kind = 'path' AND line IS NOT NULL
    UNION ALL
    SELECT path, start_line, CASE WHEN is_code THEN $code_name_bonus ELSE 0 END + least(strength, 1),
        CASE WHEN NOT is_code THEN NULL WHEN similarity < 1 THEN 'named loosely' ELSE 'named' END
    FROM named_symbols
),
-- The innermost short definition around each. This is the only way into a test, since tests have no passages.
referenced_symbols AS (
    SELECT s.path, s.start_line, s.end_line, s.number AS symbol, s.tokens, p.strength, p.why
    FROM referenced_lines p JOIN file_symbols s ON s.path = p.path AND p.line BETWEEN s.start_line AND s.end_line
    WHERE s.end_line - s.start_line < $short_definition_lines AND p.why IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY p.path, p.line, p.why ORDER BY s.number DESC) = 1
),
scored_passages AS (
    SELECT o.path, o.start_line, o.end_line, o.symbol, o.tokens, o.text_score + coalesce(max(p.strength), 0) AS score,
        first_value(p.why ORDER BY p.strength DESC) AS why
    FROM file_passages o LEFT JOIN referenced_lines p ON p.path = o.path AND p.line BETWEEN o.start_line AND o.end_line
    GROUP BY o.path, o.start_line, o.end_line, o.symbol, o.tokens, o.text_score
),
candidates AS (
    SELECT * FROM scored_passages
    UNION ALL
    SELECT s.path, s.start_line, s.end_line, s.symbol, s.tokens,
        s.strength + coalesce(max(o.text_score), 0) + $whole_definition_bonus, s.why
    FROM referenced_symbols s
    LEFT JOIN file_passages o ON o.path = s.path AND o.start_line <= s.end_line AND s.start_line <= o.end_line
    GROUP BY s.path, s.start_line, s.end_line, s.symbol, s.tokens, s.strength, s.why
    HAVING NOT coalesce(bool_or(o.symbol = s.symbol AND o.end_line >= s.end_line), false)
    UNION ALL
    -- The whole file. With a negative score it is listed only if the file has no other range.
    SELECT r.path, 1, f.line_count, NULL, f.tokens,
        CASE WHEN r.named > 0 AND f.tokens <= $short_file_tokens THEN $short_file_score ELSE -1 END,
        CASE WHEN r.is_referred_to THEN 'named' END
    FROM ranked_files r LEFT JOIN tip_files f ON f.path = r.path
)
SELECT c.*, s.qualified_name, s.complexity, s.start_line AS symbol_start,
    row_number() OVER (PARTITION BY c.path ORDER BY c.score DESC, s.complexity DESC NULLS LAST, c.start_line) AS rank,
    max(c.score) OVER (PARTITION BY c.path) AS best
FROM candidates c LEFT JOIN file_symbols s ON s.path = c.path AND s.number = c.symbol;

CREATE TEMP TABLE hits AS
WITH
best_ranges AS (
    SELECT s.*, r.file_rank, r.score AS file_score FROM ranked_files r JOIN scored_ranges s ON s.path = r.path
    WHERE s.rank = 1 OR (
        s.score >= $min_range_share * s.best AND s.score >= 0
            AND s.rank <= greatest($min_file_ranges, $file_range_budget - $file_range_step * r.file_rank)
    )
),
-- A range inside a better one adds nothing, and nor does a whole file after a part of it.
distinct_ranges AS (
    SELECT s.* FROM best_ranges s LEFT ANTI JOIN best_ranges better
        ON better.path = s.path AND better.rank < s.rank AND (
            (better.start_line <= s.start_line AND s.end_line <= better.end_line)
                OR (s.symbol IS NULL AND s.start_line = 1 AND s.end_line >= better.end_line)
        )
),
-- A range that is cut has no `tokens`.
below_licences AS (
    SELECT s.* EXCLUDE (start_line, tokens), greatest(s.start_line, l.licence_lines + 1) AS start_line,
        CASE WHEN s.start_line > coalesce(l.licence_lines, 0) THEN s.tokens END AS tokens
    FROM distinct_ranges s LEFT JOIN file_texts l ON l.path = s.path
)
SELECT * EXCLUDE (rank, best), row_number() OVER (PARTITION BY path ORDER BY rank) AS rank,
    row_number() OVER (ORDER BY
        file_score * CASE WHEN best > 0 THEN 1 - $range_score_share + $range_score_share * score / best ELSE 1 END
            - $later_range_penalty * rank DESC,
        path, rank
    ) AS hit_rank
FROM below_licences;
