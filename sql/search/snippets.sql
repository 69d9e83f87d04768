-- The sentence of each listed hit that has the most of the query.
--
-- needs: listed, listed_texts, sought_stems, term_weights, $code_separator
-- gives: snippets (one row for each hit that has a term outside its title and its file names)

-- include: search/hits.sql
-- include: search/texts.sql (of = listed)

-- Ends a sentence at its stop, at a blank line or before an item of a list. Each becomes a line.
SET paragraph_break = '\s*\n\s*(\n|[-*#>]+ )\s*';
-- A sentence, or else as many whole words of it as fit in 200 characters.
SET passage = '([^\x1f]{1,200}?[.!?] |[^\x1f]{1,200}(?: |$)|[^\x1f]{1,200})';

CREATE TEMP TABLE passages_of_hits AS
WITH
paragraphs AS (
    SELECT id, place,
        regexp_replace(regexp_replace(text || ' ', $paragraph_break, concat(' ', chr(31)), 'g'), '\s+', ' ', 'g') AS text
    FROM listed_texts
),
cut AS (
    SELECT id, place, string_to_array(regexp_replace(text, $passage, concat('\1', chr(31)), 'g'), chr(31)) AS texts
    FROM paragraphs
)
SELECT id, place, unnest(range(CAST(cardinality(texts) AS BIGINT))) AS position, unnest(texts) AS text FROM cut;

CREATE TEMP TABLE snippets AS
WITH
stem_hits AS (
    SELECT p.*, unnest(term_hits(search_terms(p.text), q.stems)) AS hit FROM sought_stems q CROSS JOIN passages_of_hits p
),
found AS (
    SELECT h.id, h.place, h.position, h.text, w.weight
    FROM term_weights w JOIN (SELECT *, hit['term'] AS term FROM stem_hits) h ON h.term = w.term
    UNION ALL
    SELECT p.id, p.place, p.position, p.text, w.weight
    FROM (SELECT * FROM term_weights WHERE kind = 'code') w
    JOIN passages_of_hits p
        ON contains(regexp_replace(concat(' ', lower(p.text), ' '), $code_separator, ' \1', 'g'), concat(' ', w.text, ' '))
),
weighed AS (
    SELECT id, place, position, trim(text) AS text, round(sum(weight), 3) AS weight FROM found GROUP BY id, place, position, text
)
-- A commit's subject is often the title again, which the hit already shows.
SELECT w.id, first_value(w.text ORDER BY w.weight DESC, w.place, w.position) AS snippet
FROM listed l JOIN weighed w ON w.id = l.id
WHERE l.kind = 'comment' OR strpos(l.title, w.text) = 0
GROUP BY w.id;
