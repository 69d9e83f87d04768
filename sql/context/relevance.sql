-- Whether the task's words are about this code at all. If not, only outright references count.
--
-- Each word that a passage has earns points, and no word takes any away. So a task that leads to code still does with
-- more words in it. The points were tuned on real titles and on small talk (docs/figures.md).
--
-- needs: mentions, message_terms, named_symbols, passage_postings, query_terms, query_text, searched_files
-- needs: tip_symbols, $general_words, $vague_words
-- gives: term_points (one row for each query term)
-- gives: text_match (one row)

-- include: context/general_words.sql
-- include: context/named_symbols.sql
-- include: context/code_search.sql
-- include: context/history_search.sql

-- A passage of source needs this many points. Docs and settings need more, since they have more kinds of word.
SET enough_points = 10;
SET enough_non_source_points = 15;

-- A subject of the project is a word in the name of a file, or in this share of the titles of changes, and at least
-- this many. So is a flag such as `-k`, and a technical word that is the name of a definition.
SET subject_title_share = 0.003;
SET min_subject_titles = 3;

-- A technical word is enough if it is a subject. Any other needs something beside it.
SET technical_subject_points = 15;
SET technical_word_points = 7;
-- A general word counts only if it is a subject, as "image" or "list" may be, and more in a file of just that name.
SET general_subject_points = 3;
SET own_file_points = 6;
-- Or if it is written as code, as in `show_header`. Two of those are enough.
SET general_code_points = 5;

-- A passage with any points gets these once, if two words stand together there as they do in the task.
SET phrase_points = 4;
-- With this many such pairs the task quotes it, as with an error message. That is enough, whatever the words.
SET min_quoted_phrases = 3;

-- It also gets these if the task says that something is wrong. One word with points then says what.
SET fault_points = 7;
SET fault_words = '
    broken corrupt crash deadlock error fail failure hang ignored incorrect invalid leak panic regression segfault slow
    unexpected wrong';

CREATE TEMP TABLE term_points AS
WITH
texts AS (
    SELECT title_terms AS terms, 'title' AS place FROM message_terms
    UNION ALL
    SELECT file_name, CASE WHEN class = 'source' THEN 'source_file' ELSE 'other_file' END FROM searched_files
    UNION ALL
    SELECT search_terms(m.name), 'definition' FROM mentions m
    LEFT SEMI JOIN tip_symbols s ON s.key = m.key AND s.class = 'source'
    UNION ALL
    SELECT search_terms(name), 'code' FROM mentions WHERE kind = 'name'
    UNION ALL
    SELECT search_terms(name), 'code' FROM named_symbols WHERE is_code AND class = 'source'
),
uses AS (
    SELECT hit['term'] AS term,
        count(*) FILTER (WHERE place = 'title')
            >= greatest($min_subject_titles, $subject_title_share * (SELECT count(*) FROM message_terms)) AS is_in_titles,
        bool_or(place = 'source_file') AS names_source_file,
        bool_or(place IN ('source_file', 'other_file')) AS names_file,
        bool_or(place = 'definition') AS names_definition,
        bool_or(place = 'code') AS is_code
    FROM (SELECT place, unnest(term_hits(terms, (SELECT terms FROM query_text))) AS hit FROM texts) GROUP BY hit['term']
),
classed AS (
    SELECT q.*, u.* EXCLUDE (term),
        NOT q.is_topic
            OR strpos(concat(' ', search_terms($vague_words || $general_words), ' '), concat(' ', q.stem, ' ')) > 0
            AS is_general,
        array_has(string_to_array(search_terms($vague_words), ' '), q.stem) AS is_vague,
        array_has(string_to_array(search_terms($fault_words), ' '), q.stem) AS is_fault
    FROM uses u RIGHT JOIN query_terms q ON q.term = u.term
)
SELECT term, stem, is_pair AND is_topic AS is_phrase, is_general, is_fault, names_file,
    CASE
        WHEN is_pair OR NOT is_topic THEN 0
        WHEN NOT is_general AND (is_in_titles OR names_file OR names_definition OR starts_with(stem, '-'))
            THEN $technical_subject_points
        WHEN NOT is_general THEN $technical_word_points
        WHEN is_fault THEN 0
        WHEN is_code THEN $general_code_points
        WHEN NOT is_vague AND (is_in_titles OR names_source_file) THEN $general_subject_points
        ELSE 0
    END AS points
FROM classed;

CREATE TEMP TABLE text_match AS
WITH
passage_points AS (
    SELECT p.is_source, count(*) FILTER (WHERE t.is_phrase) AS phrases,
        sum(CASE WHEN t.points > 0 AND t.stem = f.file_name THEN greatest(t.points, $own_file_points) ELSE t.points END)
            AS points
    FROM searched_files f JOIN (term_points t JOIN passage_postings p ON p.term = t.term) ON p.file = f.file
    GROUP BY p.file, p.start_line, p.is_source
),
whole_task AS (
    SELECT CASE WHEN bool_or(is_fault) THEN $fault_points ELSE 0 END AS points,
        -- A file need not have its own name in its text.
        bool_or(names_file AND points >= $enough_points) AS names_file
    FROM term_points
)
SELECT coalesce(bool_or(
    t.names_file OR (p.is_source AND p.phrases >= $min_quoted_phrases) OR (
        p.points > 0 AND p.points + least(p.phrases, 1) * $phrase_points + t.points
            >= CASE WHEN p.is_source THEN $enough_points ELSE $enough_non_source_points END
    )
), false) AS is_strong
FROM whole_task t LEFT JOIN passage_points p ON true;
