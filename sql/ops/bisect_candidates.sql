-- The changes to look at first for a bug. Each leg scores the candidates, and a score is their weighted mean.

-- include: regressions/report.sql
-- include: regressions/fix.sql
-- include: regressions/window.sql
-- include: regressions/evidence.sql

-- What speaks against a suspect.
CREATE TEMP TABLE doubts AS
WITH
undone AS (
    SELECT l.target_merge_sha AS merge_sha FROM links l JOIN span s ON is_ancestor(l.merge_sha, s.head)
    WHERE l.kind IN ('reverts', 'relands') AND l.evidence <> 'same_subject' AND l.merge_sha <> l.target_merge_sha
    GROUP BY l.target_merge_sha HAVING first_value(l.kind ORDER BY l.ordinal DESC) = 'reverts'
)
SELECT merge_sha, min(why) AS why FROM (
    SELECT merge_sha, concat('but it is the fix of the like issue ', key) AS why FROM fixes WHERE role = 'borrowed'
    UNION ALL
    SELECT u.merge_sha, 'but it was reverted before the bad version' FROM undone u LEFT ANTI JOIN fixes f ON f.role = 'own'
)
GROUP BY merge_sha;

-- include: regressions/legs.sql with pass=near

CREATE TEMP TABLE lead AS
WITH
ranked AS (SELECT *, row_number() OVER (ORDER BY score DESC) AS place FROM near_scores),
totals AS (
    SELECT coalesce(sum(CASE place WHEN 1 THEN score WHEN 2 THEN -score END), 0) AS lead, count(blame) AS blamed, count(*) FILTER (WHERE in_window) AS suspects FROM ranked
)
SELECT t.*, $rerank OR (100 * lead < $weak_lead AND blamed = 0) AS looks_further FROM totals t;

-- Older candidates go below those of a window that the caller gave, so they are scored only if some can be seen.
CREATE TEMP TABLE wanted AS
SELECT s.head, s.window_from IN ('versions', 'issue') AS by_versions FROM span s CROSS JOIN lead
WHERE looks_further AND (NOT s.has_start OR suspects < greatest($limit, CASE WHEN $has_reranker THEN $reranked ELSE 0 END));

CREATE TEMP TABLE wide AS
WITH
start AS (
    SELECT min(sha) AS sha FROM (
        SELECT r.sha, dense_rank() OVER (ORDER BY r.ordinal DESC) - CAST(max(CAST(r.sha = w.head AS INT)) OVER () AS BIGINT) AS age
        FROM wanted w JOIN releases r ON r.is_primary AND NOT r.is_prerelease AND is_ancestor(r.sha, w.head)
    )
    WHERE age = $wide_releases
)
SELECT c.* FROM (
    SELECT id FROM wanted CROSS JOIN near
    UNION (
        SELECT c.id FROM (wanted w CROSS JOIN start s) CROSS JOIN changes c
        WHERE CASE WHEN w.by_versions THEN NOT coalesce(is_ancestor(c.merge_sha, s.sha), false) ELSE c.merged_at >= c.newest - $wide_window END
        ORDER BY c.id DESC LIMIT 5000
    )
) i JOIN changes c ON c.id = i.id;

-- include: regressions/legs.sql with pass=wide

CREATE TEMP TABLE best AS
WITH
passes AS (
    SELECT 'near' AS pass, * FROM near_scores UNION ALL SELECT 'wide', * FROM wide_scores
),
kept AS (
    SELECT p.*, s.has_start AND NOT p.in_window AS is_below FROM span s CROSS JOIN passes p
    QUALIFY row_number() OVER (PARTITION BY p.id ORDER BY p.pass = CASE WHEN s.has_start AND p.in_window THEN 'near' ELSE 'wide' END DESC) = 1
),
placed AS (
    SELECT *, CAST(row_number() OVER (ORDER BY blame DESC NULLS LAST, is_below, score DESC, id DESC) AS BIGINT) AS place FROM kept
    WHERE in_window OR score > 0 OR blame IS NOT NULL
)
SELECT p.*, c.* EXCLUDE (id, in_window) FROM placed p JOIN changes c ON c.id = p.id WHERE p.place <= greatest($limit, $reranked);

CREATE TEMP TABLE fused AS
SELECT b.* EXCLUDE (pr_number, title, first_release, files), h.pr_number, h.title, h.first_release, h.files, h.author, h.body
FROM best b JOIN pr_history h ON h.year = b.year AND h.merge_sha = b.merge_sha
UNION ALL BY NAME
SELECT * FROM best WHERE merge_sha IS NULL;

-- include: regressions/rerank.sql

CREATE TEMP TABLE listed AS
SELECT * FROM (
    SELECT f.*, r.turn, row_number() OVER (ORDER BY f.blame DESC NULLS LAST, f.is_below, r.turn NULLS LAST, f.place) AS rank
    FROM fused f LEFT JOIN reranked r ON r.place = f.place
)
WHERE rank <= $limit;

-- include: history/marks.sql with asked_changes=listed line=pr_history
-- include: regressions/reasons.sql

CREATE TEMP TABLE epistemic AS SELECT 'heuristic' AS epistemic;

CREATE TEMP TABLE summary AS
SELECT
    CASE
        WHEN s.good IS NOT NULL THEN concat('after ', s.good)
        ELSE concat('from ', to_char(coalesce(s.since, n.newest - $window), '%Y-%m-%d'))
    END || concat(' up to ', coalesce(s.bad, to_char(n.newest, '%Y-%m-%d'))) AS "window",
    s.window_from, s.base AS good_sha, s.head AS bad_sha, l.suspects AS candidates,
    CASE WHEN $has_repo THEN 'history' ELSE 'tracker' END AS candidates_from,
    coalesce(w.widened_by, []) AS widened_by, o.older AS older_candidates, round(l.lead, 3) AS lead,
    x.name AS fix, CASE WHEN x.role = 'borrowed' THEN x.key END AS borrowed_from, r.reranked > 0 AS is_reranked
FROM span s CROSS JOIN lead l CROSS JOIN (SELECT max(newest) AS newest FROM near) n
CROSS JOIN (
    SELECT array_agg(DISTINCT replace(leg, '_files', '') ORDER BY replace(leg, '_files', '')) AS widened_by FROM near_parts WHERE leg IN ('identifiers', 'component', 'fix_files')
) w
CROSS JOIN (SELECT count(*) AS older FROM wide_scores WHERE NOT in_window) o
CROSS JOIN (SELECT count(*) AS reranked FROM reranked) r
LEFT JOIN traced_fix x ON true;

CREATE TEMP TABLE skipped AS
SELECT 'embedding' AS leg, CASE WHEN NOT $has_model THEN 'no_model' WHEN loaded < asked THEN 'model_unreadable' ELSE 'not_embedded' END AS cause
FROM report CROSS JOIN (SELECT count(*) AS asked, count(vector) AS loaded FROM report_vector) CROSS JOIN (SELECT count(*) AS candidates FROM near)
CROSS JOIN (SELECT count(*) AS embedded FROM near_text_legs WHERE leg = 'embedding')
WHERE $weighs_vectors AND text <> '' AND embedded < candidates
UNION ALL
SELECT 'rerank', ranking['cause'] FROM reranking WHERE ranking['cause'] IS NOT NULL
UNION ALL
SELECT 'rerank', 'not_configured' WHERE $rerank AND NOT $has_reranker
UNION ALL
SELECT DISTINCT 'diffs_of_older_changes', 'diff_unread' FROM near WHERE diff_read <> 'hunks' AND merge_sha IS NOT NULL
UNION ALL
SELECT 'diffs', 'no_repo' WHERE NOT $has_repo
UNION ALL
SELECT 'fix_lines', 'not_merged' FROM given_fix WHERE merge_sha IS NULL
UNION ALL
SELECT DISTINCT 'some_fix_lines', 'trail_lost' FROM ranges r LEFT ANTI JOIN steps s ON s.range = r.range AND s.edit <> 'unread'
UNION ALL
SELECT 'older_changes', 'trunk_not_readable' FROM (SELECT count(*) AS trunks FROM branches WHERE is_trunk) WHERE trunks = 0 AND $has_repo
UNION ALL
SELECT 'changes_of_the_bad_version', 'not_ingested' FROM span WHERE head <> head_sha;

CREATE TEMP TABLE notes AS
SELECT note FROM (
    SELECT 1 AS place, 'Nothing was built or run: a score is a rank, not a probability.' AS note
    UNION ALL
    SELECT 2, CASE WHEN best = 0 THEN 'No candidate matches the evidence, so they are listed newest first.' ELSE 'No suspect leads clearly.' END
    FROM lead CROSS JOIN (SELECT coalesce(max(score), 0) AS best FROM best) WHERE 100 * lead < $weak_lead AND blamed = 0 AND suspects > 0
    UNION ALL
    SELECT 3, concat('Older changes were scored too (', older_candidates, ').') FROM summary WHERE older_candidates > 0
    UNION ALL
    SELECT 4, concat('The report reads like issue ', borrowed_from, ', so its fix ', fix, ' is used.') FROM summary WHERE borrowed_from IS NOT NULL
    UNION ALL
    SELECT 5, concat('The report blames ', left(p.merge_sha, 12), ', which the bad version does not have.')
    FROM pointed p LEFT ANTI JOIN reached r ON r.merge_sha = p.merge_sha WHERE p.leg = 'blamed'
    UNION ALL
    SELECT 6, concat('The issue names the version "', a.name, '", which the lake lacks.')
    FROM asked_ends a LEFT ANTI JOIN ends e ON e.role = a.role WHERE a.kind IN ('clean', 'reproduces') AND $has_repo
    UNION ALL
    SELECT 7, 'A version takes the place of the date or commit that was given for the same end.' FROM span
    WHERE (since IS DISTINCT FROM $after) OR (until IS DISTINCT FROM $before) OR bad <> $bad_sha
    UNION ALL
    SELECT 5, concat('The report blames ', coalesce(n.sha, concat('#', n.number)), ', which is no other change in the lake.')
    FROM blamed_names n LEFT ANTI JOIN (SELECT unnest(places) AS place FROM blamed) b ON b.place = n.place
    UNION ALL
    SELECT 2, concat('No candidate matches ', g.given, '.')
    FROM (
        SELECT 'frames' AS leg, 'the frames and symbols' AS given FROM asked_frames HAVING count(*) > 0
        UNION ALL SELECT 'named_path', 'the paths' WHERE cardinality($path) > 0 UNION ALL SELECT 'pattern', 'the patterns' WHERE cardinality($pattern) > 0
    ) g
    LEFT ANTI JOIN (SELECT leg FROM near_code_legs UNION ALL SELECT leg FROM wide_code_legs) l ON l.leg = g.leg
    UNION ALL
    SELECT 2, 'No change in the window edits code; the setting code_pattern says what that is.' FROM lead WHERE suspects = 0
    UNION ALL
    SELECT 8, concat('Of the ', max(runs), ' places that the fix changed, ', count(*), ' were traced.') FROM ranges HAVING max(runs) > count(*)
    UNION ALL
    SELECT 8, 'Only the start and the end of the text were read.' WHERE $is_text_cut
)
ORDER BY place, note;

SELECT
    l.merge_sha, l.pr_number, l.key, l.title, l.author, l.merged_at, l.first_release, round(CASE WHEN l.blame IS NULL THEN l.score ELSE 1 END, 3) AS score, l.in_window,
    array_remove_all(array_concat(
        [CASE WHEN l.blame IS NOT NULL THEN 'the report blames it' ELSE '' END, CASE WHEN l.turn IS NOT NULL THEN concat('the language model ranks it ', l.turn) ELSE '' END],
        coalesce(r.why, []), [coalesce(l.doubt, '')]
    ), '') AS why,
    r.legs, CASE WHEN $marks THEN coalesce(m.marks, []) END AS marks
FROM listed l LEFT JOIN reasons r ON r.id = l.id LEFT JOIN marks m ON m.id = l.id
ORDER BY l.rank;
