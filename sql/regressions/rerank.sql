-- The language model's order for the best suspects. Whatever it leaves out keeps its place behind.
CREATE TEMP TABLE reranking AS
WITH
best AS (
    SELECT array_agg(concat_ws(chr(10), left(f.title, 200), left(f.body, 300), array_to_string(array_slice(f.files, 1, 8), ' ')) ORDER BY f.place) AS suspects
    FROM fused f WHERE f.place <= $reranked HAVING count(*) > 1
),
asked AS (
    SELECT left(concat_ws(chr(10), r.text, array_to_string($symbol, ' '), array_to_string($path, ' ')), 4000) AS text, b.suspects
    FROM report r CROSS JOIN best b CROSS JOIN lead WHERE $has_reranker AND looks_further
)
SELECT rerank(text, suspects) AS ranking FROM asked;

CREATE TEMP TABLE reranked AS
SELECT place, min(turn) + 1 AS turn
FROM (SELECT unnest(ranking['places']) AS place, unnest(range(cardinality(ranking['places']))) AS turn FROM reranking) GROUP BY place;
