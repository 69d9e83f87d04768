-- If no suspect of the first pass leads clearly, picks the candidates of a second pass that reaches further back.
--
-- needs: candidates, near, near_scores, window_bounds, $has_reranker, $limit, $rerank, $reranked, $weak_lead
-- needs: $wide_releases, $wide_window
-- gives: first_pass (one row: the best suspect's `lead` over the next, and whether the op `looks_further`)
-- gives: wide (the candidates of the second pass, those of the first among them; no row if there is no second pass)

-- include: regressions/candidates.sql
-- include: regressions/scores.sql (pass = near)

-- Bounds the work of the second pass. The newest changes are kept.
SET max_wide_candidates = 5000;

CREATE TEMP TABLE first_pass AS
WITH
ranked AS (SELECT *, row_number() OVER (ORDER BY score DESC) AS rank FROM near_scores),
totals AS (
    SELECT
        coalesce(sum(CASE rank WHEN 1 THEN score WHEN 2 THEN -score END), 0) AS lead, count(blame) AS blamed,
        count(*) FILTER (WHERE in_window) AS suspects
    FROM ranked
)
SELECT t.*, $rerank OR (100 * lead < $weak_lead AND blamed = 0) AS looks_further FROM totals t;

-- One row if there is a second pass. Older candidates rank below those of a window whose start was given, so they are
-- scored only if that window is too small to fill the list.
CREATE TEMP TABLE second_pass AS
SELECT s.head, s.window_from IN ('versions', 'issue') AS by_versions FROM window_bounds s CROSS JOIN first_pass
WHERE looks_further
    AND (NOT s.has_start OR suspects < greatest($limit, CASE WHEN $has_reranker THEN $reranked ELSE 0 END));

CREATE TEMP TABLE wide AS
WITH
-- The release that is `$wide_releases` before the bad version. The bad version itself has the age 0.
oldest_release AS (
    SELECT min(sha) AS sha FROM (
        SELECT r.sha,
            dense_rank() OVER (ORDER BY r.ordinal DESC) - CAST(max(CAST(r.sha = w.head AS INT)) OVER () AS BIGINT) AS age
        FROM second_pass w JOIN releases r ON r.is_primary AND NOT r.is_prerelease AND is_ancestor(r.sha, w.head)
    )
    WHERE age = $wide_releases
)
SELECT c.* FROM (
    SELECT id FROM second_pass CROSS JOIN near
    UNION (
        SELECT c.id FROM (second_pass w CROSS JOIN oldest_release s) CROSS JOIN candidates c
        WHERE CASE
            WHEN w.by_versions THEN NOT coalesce(is_ancestor(c.merge_sha, s.sha), false)
            ELSE c.merged_at >= c.newest - $wide_window
        END
        ORDER BY c.id DESC LIMIT $max_wide_candidates
    )
) i JOIN candidates c ON c.id = i.id;
