-- The search query: the task's word stems and pairs of adjacent stems.
--
-- The weights were tuned on real issues (docs/figures.md).
--
-- needs: task
-- gives: query_terms (one row for each stem or pair, with a `weight` by where and how often it occurs)
-- gives: query_text (one row: those terms in the order of `term`, as `term_hits` takes them)

-- include: context/task.sql

-- Bounds the work for a long task. The heaviest terms are kept.
SET max_query_terms = 500;
-- A term in the title gets this once. Its occurrences in the prose and in pasted text count under a logarithm.
SET title_term_weight = 3.5;
SET prose_term_weight = 1.5;
SET pasted_term_weight = 0.5;
-- However long a pasted log is, it weighs no more than a paragraph of this many terms.
SET max_pasted_terms = 150.0;
-- A pair's two words are terms too, so it counts less.
SET pair_weight = 0.6;
-- Any thread or report has these words. They count less, and do not show that a text is about code.
SET filler_weight = 0.5;
SET filler_words = '
    agree answer appreciate ask awesome bug bump call check close comment confirm day done error file fine fix get go
    going happy help here home idea issue know last later let lgtm like line look make maybe merge morning need new news
    next no not now ok one open plan problem question ready recent release review right say see seem soon sorry sound
    still sure take tell think time today tomorrow traceback try update use wait want way week weekend welcome well work
    yes yet
    actual behavior behaviour case code current example expected following output reproduce result run steps version';

CREATE TEMP TABLE query_terms AS
WITH
found AS (SELECT unnest(task_terms(text)) AS t FROM task),
weighted AS (
    SELECT t['term'] AS stem, strpos(t['term'], ' ') > 0 AS is_pair,
        NOT array_has_all(string_to_array(search_terms($filler_words), ' '), string_to_array(t['term'], ' ')) AS is_topic,
        $title_term_weight * least(t['title'], 1) + ln(
            1 + $prose_term_weight * t['prose']
                + $pasted_term_weight * t['pasted'] * least(1, $max_pasted_terms / (1 + sum(t['pasted']) OVER ()))
        ) AS weight
    FROM found
)
SELECT CAST(row_number() OVER (ORDER BY weight DESC, is_pair, stem) AS BIGINT) AS term, stem, is_pair, is_topic,
    weight * CASE WHEN is_pair THEN $pair_weight ELSE 1 END * CASE WHEN is_topic THEN 1 ELSE $filler_weight END AS weight
FROM weighted ORDER BY term LIMIT $max_query_terms;

CREATE TEMP TABLE query_text AS SELECT string_agg(stem, ',' ORDER BY term) AS terms FROM query_terms;
