-- Why each of `listed` ranks where it does, and its marks.
--
-- needs: change_marks, listed, near_parts, near_term_scores, report_terms, wide_parts, wide_term_scores, $marks
-- gives: ingested_changes (one row for each change of any branch)
-- gives: reasons (one row for each suspect that a signal found: its sentences, and each signal's part of its score)
-- gives: suspect_marks (one row for each suspect that has a mark)

-- include: regressions/ranking.sql
-- include: history/marks.sql (changes = listed, history = ingested_changes)

-- How many of the words that a suspect shares with the report a sentence names.
SET max_shown_words = 3;
-- A signal with less than this share of its best value is noise, and gets no sentence.
SET min_shown_strength = 0.25;

CREATE TEMP TABLE listed_parts AS
SELECT p.*
FROM listed l
JOIN (SELECT 'near' AS pass, * FROM near_parts UNION ALL SELECT 'wide', * FROM wide_parts) p
    ON p.pass = l.pass AND p.id = l.id;

CREATE TEMP TABLE reasons AS
WITH
best_terms AS (
    SELECT g.*, t.word
    FROM listed l
    JOIN (SELECT 'near' AS pass, * FROM near_term_scores UNION ALL SELECT 'wide', * FROM wide_term_scores) g
        ON g.pass = l.pass AND g.document = l.id
    JOIN report_terms t ON t.term_id = g.term_id
    WHERE g.signal IN ('diff', 'words') AND t.word IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY g.signal, g.document ORDER BY g.score DESC, g.term_id) <= $max_shown_words
),
shared_words AS (
    SELECT signal, document, string_agg(word, ', ' ORDER BY score DESC, term_id) AS words
    FROM best_terms GROUP BY signal, document
),
sentences AS (
    SELECT p.id, p.signal, p.part,
        -- The strongest signal is always shown. Of the signals that name the same file, only one is.
        row_number() OVER (PARTITION BY p.id ORDER BY p.part DESC, p.signal) = 1 OR (
            p.strength >= $min_shown_strength
                AND row_number() OVER (PARTITION BY p.id, coalesce(p.detail, p.signal) ORDER BY p.part DESC, p.signal) = 1
        ) AS is_shown,
        CASE p.signal
            WHEN 'diff' THEN concat('its diff has ', coalesce(w.words, 'phrases of the report'))
            WHEN 'words' THEN concat('its message has ', w.words)
            WHEN 'path' THEN concat('edits ', p.detail, ', which reads like the report')
            WHEN 'file_name' THEN concat('the report has the name of ', p.detail)
            WHEN 'folder' THEN concat('the report has the folder of ', p.detail)
            WHEN 'identifiers' THEN concat('its diff has the name ', p.detail)
            WHEN 'frames' THEN concat(CASE WHEN p.is_edited THEN 'edits ' ELSE 'edits code near ' END, p.detail)
            WHEN 'named_path' THEN concat('edits ', p.detail)
            WHEN 'fix_files' THEN concat('edits ', p.detail, ', as the fix does')
            WHEN 'component' THEN concat('edits ', p.detail, ', of the component')
            WHEN 'pattern' THEN concat('a line of it matches ', p.detail)
            WHEN 'embedding' THEN 'its message means much the same'
            WHEN 'age' THEN 'it is late in the window'
            ELSE p.detail
        END AS why
    FROM listed_parts p LEFT JOIN shared_words w ON w.signal = p.signal AND w.document = p.id
)
SELECT id, array_agg(why ORDER BY part DESC, signal) FILTER (WHERE is_shown) AS why,
    array_agg(named_struct('leg', signal, 'score', round(part, 3)) ORDER BY part DESC, signal) AS legs
FROM sentences GROUP BY id;

-- A suspect is marked as reverted or relanded on whichever branch that happened.
CREATE TEMP TABLE ingested_changes AS SELECT merge_sha FROM pr_history;

CREATE TEMP TABLE suspect_marks AS
WITH
all_marks AS (
    SELECT l.id, unnest(m.marks) AS mark FROM listed l JOIN change_marks m ON m.merge_sha = l.merge_sha
    UNION ALL
    SELECT l.id, 'whitespace_only' FROM listed l JOIN hunks h ON h.year = l.year AND h.merge_sha = l.merge_sha
    GROUP BY l.id HAVING bool_and(h.kind = 'whitespace')
    UNION ALL
    SELECT l.id, 'rename_only' FROM listed l JOIN file_changes f ON f.year = l.year AND f.merge_sha = l.merge_sha
    GROUP BY l.id HAVING bool_and(f.status = 'renamed' AND f.blob_id = f.old_blob_id)
    UNION ALL
    SELECT id, 'touches_symbol' FROM listed_parts WHERE is_edited
)
SELECT id, array_agg(mark ORDER BY mark) AS marks FROM all_marks WHERE $marks GROUP BY id;
