-- Says why a pack is empty, and what to try.
--
-- needs: file_postings, hits, mentions, term_points, tip, tip_files, $quoted_name_characters
-- gives: notes_no_match (one note, or none)

-- include: shared/constants/quote_lengths.sql
-- include: context/hits.sql

-- How many of the task's words are quoted for each cause.
SET max_quoted_words = 8;

CREATE TEMP TABLE notes_no_match WITH (role = 'notes') AS
WITH
written AS (
    SELECT mention, kind, coalesce(path, name) AS text, search_terms(name) AS stem FROM mentions
    WHERE (SELECT count(*) FROM hits) = 0
),
causes AS (
    SELECT min(w.mention) AS mention, markdown_code(one_line(min(w.text), $quoted_name_characters)) AS text,
        CASE
            WHEN w.kind <> 'word' AND NOT coalesce(t.is_general, w.stem = '', false) THEN 'unknown'
            WHEN t.is_general THEN 'general'
            WHEN p.term IS NOT NULL THEN 'alone'
            WHEN w.stem <> '' THEN 'absent'
        END AS cause
    FROM written w LEFT JOIN term_points t ON t.stem = w.stem
    LEFT JOIN (SELECT DISTINCT term FROM file_postings) p ON p.term = t.term
    GROUP BY lower(w.text), cause
),
lists AS (
    SELECT
        string_agg(text, ', ' ORDER BY mention) FILTER (WHERE cause = 'unknown') AS unknown,
        string_agg(text, ', ' ORDER BY mention) FILTER (WHERE cause = 'absent') AS absent,
        string_agg(text, ', ' ORDER BY mention) FILTER (WHERE cause = 'general') AS general,
        string_agg(text, ', ' ORDER BY mention) FILTER (WHERE cause = 'alone') AS alone
    FROM (SELECT * FROM causes QUALIFY row_number() OVER (PARTITION BY cause ORDER BY mention) <= $max_quoted_words)
)
SELECT
    CASE
        WHEN (SELECT count(*) FROM tip_files) = 0
            THEN concat('The pack is empty: ', t.branch, ' has no code to search. Try another branch.')
        ELSE concat(
            'The pack is empty: nothing in the task leads to code on ', t.branch, '.',
            CASE WHEN (SELECT count(*) FROM term_points) = 0 THEN ' It has no word to search for.' END,
            ' No file or definition has these names, or too many do: ' || l.unknown || '.',
            ' Not in the code: ' || l.absent || '.',
            ' Too common to go by: ' || l.general || '.',
            ' In the code, but with too little else of the task: ' || l.alone || '.',
            ' Add a path, a function''s name, an error message, or the project''s own word for the feature.'
        )
    END AS note
FROM tip t CROSS JOIN lists l WHERE (SELECT count(*) FROM hits) = 0;
