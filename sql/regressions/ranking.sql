-- Merges the two passes into one ranking. Blamed changes come first, and then those in the window.
--
-- needs: candidates, model_ranks, near_scores, wide_scores, window_bounds, $limit, $reranked
-- gives: best_suspects (one row for each suspect that may be listed or reranked)
-- gives: shortlist (the same rows, with each change's title, author, body and files)
-- gives: listed (one row for each suspect of the answer, with its final `rank`)

-- include: regressions/scores.sql (pass = near)
-- include: regressions/widening.sql
-- include: regressions/scores.sql (pass = wide)
-- include: regressions/rerank.sql

CREATE TEMP TABLE best_suspects AS
WITH
both_passes AS (SELECT 'near' AS pass, * FROM near_scores UNION ALL SELECT 'wide', * FROM wide_scores),
-- A change in a window whose start was given keeps its first score. Any other takes its second, if it has one.
chosen AS (
    SELECT p.*, s.has_start AND NOT p.in_window AS is_before_window FROM window_bounds s CROSS JOIN both_passes p
    QUALIFY row_number() OVER (
        PARTITION BY p.id ORDER BY p.pass = CASE WHEN s.has_start AND p.in_window THEN 'near' ELSE 'wide' END DESC
    ) = 1
),
ranked AS (
    SELECT *,
        CAST(row_number() OVER (ORDER BY blame DESC NULLS LAST, is_before_window, score DESC, id DESC) AS BIGINT)
            AS score_rank
    FROM chosen WHERE in_window OR score > 0 OR blame IS NOT NULL
)
SELECT p.*, c.* EXCLUDE (id, in_window) FROM ranked p JOIN candidates c ON c.id = p.id
WHERE p.score_rank <= greatest($limit, $reranked);

CREATE TEMP TABLE shortlist AS
SELECT b.* EXCLUDE (pr_number, title, first_release, files),
    h.pr_number, h.title, h.first_release, h.files, h.author, h.body
FROM best_suspects b JOIN pr_history h ON h.year = b.year AND h.merge_sha = b.merge_sha
UNION ALL BY NAME
SELECT * FROM best_suspects WHERE merge_sha IS NULL;

-- Suspects that the language model leaves out keep their order, behind those that it ranks.
CREATE TEMP TABLE listed AS
SELECT * FROM (
    SELECT f.*, r.model_rank,
        row_number() OVER (
            ORDER BY f.blame DESC NULLS LAST, f.is_before_window, r.model_rank NULLS LAST, f.score_rank
        ) AS rank
    FROM shortlist f LEFT JOIN model_ranks r ON r.score_rank = f.score_rank
)
WHERE rank <= $limit;
