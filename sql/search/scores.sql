-- How well each document fits the query: BM25, with a title counting for more than a text.
--
-- needs: coded_texts, document_terms, documents, sought, sought_stems, $assumed_unrelated_items, $code_separator
-- needs: $has_digits
-- gives: coded (the documents that are searched for numbers and keys: all, or none)
-- gives: term_weights (one row for each term that some document has)
-- gives: scores (one row for each document that has a term)

-- include: search/query.sql
-- include: search/documents.sql
-- include: duplicates/rarity.sql

-- A word in the title counts as this many in a text of the usual length.
SET title_weight = 3.0;
-- A document's own number or key outranks any mention of it.
SET own_key_weight = 100.0;
-- A pair's two words are terms too, so it counts less.
SET pair_weight = 0.5;
-- BM25's k1 and b, and the length of terms, in bytes, that stands for the average.
SET saturation = 1.2;
SET length_share = 0.5;
SET usual_length = 300.0;

CREATE TEMP TABLE coded AS SELECT id, kind, tracker, key, title FROM documents WHERE $has_digits;

-- include: search/texts.sql (of = coded)

CREATE TEMP TABLE postings AS
WITH
stem_hits AS (
    SELECT id, field, weight, octet_length(terms) AS length, unnest(term_hits(terms, q.stems)) AS hit
    FROM sought_stems q CROSS JOIN document_terms
),
codes AS (SELECT term, text, split_part(text, ' ', -1) AS last_part FROM sought WHERE kind = 'code'),
coded_fields AS (
    SELECT id, 'key' AS field, key AS text FROM coded WHERE kind <> 'comment'
    UNION ALL
    SELECT id, 'title', title FROM coded WHERE kind <> 'comment'
    UNION ALL
    SELECT id, 'body', text FROM coded_texts
),
-- The first test is quick, and spares most texts the second.
code_candidates AS (
    SELECT f.id, f.field, c.term, concat(' ', c.text, ' ') AS code,
        regexp_replace(concat(' ', lower(f.text), ' '), $code_separator, ' \1', 'g') AS words
    FROM codes c JOIN coded_fields f ON contains(lower(f.text), c.last_part)
),
occurrences AS (
    SELECT id, field, hit['term'] AS term, weight * hit['count'] AS count, length FROM stem_hits
    UNION ALL
    SELECT id, field, term, 1, $usual_length FROM code_candidates
    WHERE CASE WHEN field = 'key' THEN words = code ELSE contains(words, code) END
)
SELECT id, term,
    sum(CASE field
        WHEN 'key' THEN $own_key_weight
        WHEN 'title' THEN $title_weight
        ELSE count / (1 - $length_share + $length_share * greatest(length, $usual_length) / $usual_length)
    END) AS frequency
FROM occurrences GROUP BY id, term;

CREATE TEMP TABLE term_weights AS
SELECT s.term, s.kind, s.text,
    rarity(p.documents, n.documents + $assumed_unrelated_items) * CASE WHEN s.kind = 'pair' THEN $pair_weight ELSE 1 END AS weight
FROM (SELECT count(*) AS documents FROM documents) n CROSS JOIN sought s
JOIN (SELECT term, count(*) AS documents FROM postings GROUP BY term) p ON p.term = s.term;

-- A score shrinks with the share of the query's words that the document lacks, so that repeating one word is no match
-- for having them all.
CREATE TEMP TABLE scores AS
SELECT id, round(bm25 * words / n.wanted, 3) AS score, words = n.wanted AS has_all_words
FROM (SELECT count(*) AS wanted FROM sought WHERE kind <> 'pair') n CROSS JOIN (
    SELECT p.id, count(*) FILTER (WHERE w.kind <> 'pair') AS words,
        sum(w.weight * p.frequency * ($saturation + 1) / (p.frequency + $saturation)) AS bm25
    FROM term_weights w JOIN postings p ON p.term = w.term GROUP BY p.id
);
