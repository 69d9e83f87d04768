-- What a search looks for: the stems of its words, each pair of neighbours, and its numbers and keys.
--
-- needs: $query
-- gives: sought (one row for each term, with its `kind`: `word`, `pair` or `code`)
-- gives: sought_stems (one row: the words and pairs in the order of `term`, as `term_hits` takes them)

-- Stems leave out numbers, so a word with two digits or more is also looked for as it is written.
SET code_pattern = '[0-9].*[0-9]';
-- What stands between the parts of such a word, with the v of a version. Replace it by ' \1'.
SET code_separator = '[^a-z0-9]+(?:v([0-9]))?';

CREATE TEMP TABLE sought AS
WITH
stem_list AS (SELECT array_remove_all(string_to_array(search_terms($query), ' '), '') AS stems),
stems_in_order AS (SELECT unnest(stems) AS stem, unnest(range(CAST(cardinality(stems) AS BIGINT))) AS place FROM stem_list),
written AS (SELECT unnest(string_to_array(regexp_replace(lower($query), '\s+', ' ', 'g'), ' ')) AS word),
all_terms AS (
    SELECT 'word' AS kind, CAST(stem AS VARCHAR) AS text FROM stems_in_order
    UNION
    SELECT 'pair', stem || ' ' || lead(stem) OVER (ORDER BY place) FROM stems_in_order
    UNION
    SELECT 'code', trim(regexp_replace(' ' || word, $code_separator, ' \1', 'g'))
    FROM written WHERE regexp_like(word, $code_pattern)
)
SELECT CAST(row_number() OVER (ORDER BY kind DESC, text) AS BIGINT) AS term, kind, text FROM all_terms WHERE text IS NOT NULL;

CREATE TEMP TABLE sought_stems AS
SELECT CAST(string_agg(text, ',' ORDER BY term) AS VARCHAR) AS stems FROM sought WHERE kind <> 'code';

CREATE TEMP TABLE refuse_no_words WITH (role = 'refusal') AS
SELECT 'the query has only words that are too short or too common to search for; add a rarer one' AS message, 'bad_request' AS code
FROM (SELECT count(*) AS terms FROM sought) WHERE terms = 0;
