-- Asks a language model to order the best of `shortlist`, if one is configured and the op looks further.
--
-- needs: bug_report, first_pass, shortlist, $has_reranker, $path, $reranked, $symbol
-- gives: model_reply (the model's order, or the `cause` of its failure; no row if it was not asked)
-- gives: model_ranks (one row for each suspect that it ranked)

-- These keep the request small enough for a local model: how much it gets of the report, and of each suspect.
SET prompt_report_characters = 4000;
SET prompt_title_characters = 200;
SET prompt_body_characters = 300;
SET prompt_files = 8;

CREATE TEMP TABLE model_reply AS
WITH
descriptions AS (
    SELECT array_agg(
        concat_ws(
            chr(10), left(f.title, $prompt_title_characters), left(f.body, $prompt_body_characters),
            array_to_string(array_slice(f.files, 1, $prompt_files), ' ')
        )
        ORDER BY f.score_rank
    ) AS suspects
    FROM shortlist f WHERE f.score_rank <= $reranked HAVING count(*) > 1
),
request AS (
    SELECT
        left(
            concat_ws(chr(10), r.text, array_to_string($symbol, ' '), array_to_string($path, ' ')),
            $prompt_report_characters
        ) AS text,
        b.suspects
    FROM bug_report r CROSS JOIN descriptions b CROSS JOIN first_pass WHERE $has_reranker AND looks_further
)
SELECT rerank(text, suspects) AS ranking FROM request;

CREATE TEMP TABLE model_ranks AS
SELECT score_rank, min(position) + 1 AS model_rank
FROM (
    SELECT unnest(ranking['places']) AS score_rank, unnest(range(cardinality(ranking['places']))) AS position
    FROM model_reply
)
GROUP BY score_rank;
