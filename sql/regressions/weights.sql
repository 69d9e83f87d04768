-- The weight of each signal, and the numbers that both passes of scoring use. The answer calls a signal a "leg".
--
-- The weights of the signals that read text are settings, and come in `text_weights`. The numbers were tuned on fixes
-- that name their cause (docs/figures.md).
--
-- needs: text_weights, $wideners
-- gives: signal_weights (one row for each signal)

-- How much of a hunk is stemmed, where the lake has no stored terms for it.
SET stemmed_hunk_characters = 20000;
-- BM25's denominator is the count of a term, plus the first number, plus the second times the text's relative length.
SET bm25_base = 0.3;
SET bm25_length_weight = 0.9;
-- In how like the report a file is, its name counts this many times less than its edits.
SET file_name_divisor = 2;
-- That similarity is raised to exp(this * similarity), so that the most similar file stands well above the rest.
SET file_similarity_exponent = 5;
-- What an edit of a frame's file counts, and a mention of its function in a diff. An edit of the function counts 1.
SET frame_file_weight = 0.2;
SET frame_mention_weight = 0.4;
-- The signal `identifiers` is full at this value. An identifier that only one candidate has adds 1.
SET full_identifiers_value = 1.5;
-- The signal `diff` already counts an identifier's words. So identifiers only break ties, unless they are asked for.
SET tie_break_weight = 0.01;
SET asked_identifiers_weight = 30;
-- What is left of the score of a change that has a caveat.
SET caveat_share = 0.5;

-- A signal's values are divided by that of its best candidate, or by `full_value` if that is more.
CREATE TEMP TABLE signal_weights AS
SELECT leg AS signal, weight, 0 AS full_value FROM text_weights WHERE weight > 0 AND leg <> 'identifiers'
UNION ALL
SELECT leg,
    CASE
        WHEN weight > 0 THEN weight
        WHEN array_has($wideners, leg) THEN $asked_identifiers_weight
        ELSE $tie_break_weight
    END,
    $full_identifiers_value
FROM text_weights WHERE leg = 'identifiers'
UNION ALL
-- The signal, its weight and its full value. The more direct the evidence, the more it weighs.
SELECT * FROM (VALUES
    ('fix_lines', 250, 1),
    ('borrowed_fix', 80, 1),
    ('known_fix', 80, 1),
    ('pattern', 120, 0),
    ('frames', 120, 1),
    ('named_path', 60, 1),
    ('fix_files', 40, 1),
    ('component', 30, 1)
);
