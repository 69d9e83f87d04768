-- The changes to look at first for a bug. docs/regressions.md describes the window and the signals.
--
-- The candidates in the window are scored first, in the pass `near`. If none leads clearly, the pass `wide` scores
-- older ones too, and a language model may reorder the best. The answer calls a signal a "leg".
--
-- needs: asked_frames, asked_revisions, bad_history, best_suspects, blamed, blamed_names, bug_report, direct_evidence
-- needs: first_pass, given_fix, listed, model_ranks, model_reply, near, near_code_signals, near_parts
-- needs: near_text_signals, range_edits, ranges, reasons, report_vector, revisions, suspect_marks, traced_fix
-- needs: wide_code_signals, wide_scores, window_bounds, $after, $bad_sha, $before, $has_model, $has_repo
-- needs: $has_reranker, $is_text_cut, $marks, $path, $pattern, $rerank, $shown_sha_length, $weak_lead, $weighs_vectors
-- needs: $window
-- gives: result (one row for each suspect, best first)

-- include: regressions/report.sql
-- include: regressions/fixes.sql
-- include: regressions/blamed.sql
-- include: regressions/fix_lines.sql
-- include: regressions/window.sql
-- include: regressions/candidates.sql
-- include: regressions/evidence.sql
-- include: regressions/ranking.sql
-- include: regressions/reasons.sql
-- include: shared/constants/shown_sha.sql

CREATE TEMP TABLE epistemic WITH (role = 'epistemic') AS SELECT 'heuristic' AS epistemic;

CREATE TEMP TABLE summary WITH (role = 'summary') AS
SELECT
    CASE
        WHEN s.good IS NOT NULL THEN concat('after ', s.good)
        ELSE concat('from ', to_char(coalesce(s.since, n.newest - $window), '%Y-%m-%d'))
    END || concat(' up to ', coalesce(s.bad, to_char(n.newest, '%Y-%m-%d'))) AS "window",
    s.window_from, s.base AS good_sha, s.head AS bad_sha, l.suspects AS candidates,
    CASE WHEN $has_repo THEN 'history' ELSE 'tracker' END AS candidates_from,
    coalesce(w.widened_by, []) AS widened_by, o.older AS older_candidates, round(l.lead, 3) AS lead,
    x.name AS fix, CASE WHEN x.role = 'borrowed' THEN x.key END AS borrowed_from, r.reranked > 0 AS is_reranked
FROM window_bounds s CROSS JOIN first_pass l CROSS JOIN (SELECT max(newest) AS newest FROM near) n
CROSS JOIN (
    SELECT array_agg(DISTINCT replace(signal, '_files', '') ORDER BY replace(signal, '_files', '')) AS widened_by
    FROM near_parts WHERE signal IN ('identifiers', 'component', 'fix_files')
) w
CROSS JOIN (SELECT count(*) AS older FROM wide_scores WHERE NOT in_window) o
CROSS JOIN (SELECT count(*) AS reranked FROM model_ranks) r
LEFT JOIN traced_fix x ON true;

CREATE TEMP TABLE skipped WITH (role = 'skipped') AS
SELECT 'embedding' AS leg,
    CASE WHEN NOT $has_model THEN 'no_model' WHEN loaded < asked THEN 'model_unreadable' ELSE 'not_embedded' END AS cause
FROM bug_report
CROSS JOIN (SELECT count(*) AS asked, count(vector) AS loaded FROM report_vector)
CROSS JOIN (SELECT count(*) AS candidates FROM near)
CROSS JOIN (SELECT count(*) AS embedded FROM near_text_signals WHERE signal = 'embedding')
WHERE $weighs_vectors AND text <> '' AND embedded < candidates
UNION ALL
SELECT 'rerank', ranking['cause'] FROM model_reply WHERE ranking['cause'] IS NOT NULL
UNION ALL
SELECT 'rerank', 'not_configured' WHERE $rerank AND NOT $has_reranker
UNION ALL
SELECT DISTINCT 'diffs_of_older_changes', 'diff_unread' FROM near WHERE diff_read <> 'hunks' AND merge_sha IS NOT NULL
UNION ALL
SELECT 'diffs', 'no_repo' WHERE NOT $has_repo
UNION ALL
SELECT 'fix_lines', 'not_merged' FROM given_fix WHERE merge_sha IS NULL
UNION ALL
SELECT DISTINCT 'some_fix_lines', 'trail_lost'
FROM ranges r LEFT ANTI JOIN range_edits s ON s.range = r.range AND s.edit <> 'unread'
UNION ALL
SELECT 'older_changes', 'trunk_not_readable'
FROM (SELECT count(*) AS trunks FROM branches WHERE is_trunk) WHERE trunks = 0 AND $has_repo
UNION ALL
SELECT 'changes_of_the_bad_version', 'not_ingested' FROM window_bounds WHERE head <> head_sha;

-- The number before each note is its position.
CREATE TEMP TABLE notes WITH (role = 'notes') AS
SELECT note FROM (
    SELECT 1 AS position, 'Nothing was built or run: a score is a rank, not a probability.' AS note
    UNION ALL
    SELECT 2, CASE
        WHEN best = 0 THEN 'No candidate matches the evidence, so they are listed newest first.'
        ELSE 'No suspect leads clearly.'
    END
    FROM first_pass CROSS JOIN (SELECT coalesce(max(score), 0) AS best FROM best_suspects)
    WHERE 100 * lead < $weak_lead AND blamed = 0 AND suspects > 0
    UNION ALL
    SELECT 3, concat('Older changes were scored too (', older_candidates, ').') FROM summary WHERE older_candidates > 0
    UNION ALL
    SELECT 4, concat('The report reads like issue ', borrowed_from, ', so its fix ', fix, ' is used.')
    FROM summary WHERE borrowed_from IS NOT NULL
    UNION ALL
    SELECT 5, concat('The report blames ', left(p.merge_sha, $shown_sha_length), ', which the bad version does not have.')
    FROM direct_evidence p LEFT ANTI JOIN bad_history r ON r.merge_sha = p.merge_sha WHERE p.signal = 'blamed'
    UNION ALL
    SELECT 6, concat('The issue names the version "', a.name, '", which the lake lacks.')
    FROM asked_revisions a LEFT ANTI JOIN revisions e ON e.role = a.role
    WHERE a.kind IN ('clean', 'reproduces') AND $has_repo
    UNION ALL
    SELECT 7, 'A version takes the place of the date or commit that was given for the same end.' FROM window_bounds
    WHERE (since IS DISTINCT FROM $after) OR (until IS DISTINCT FROM $before) OR bad <> $bad_sha
    UNION ALL
    SELECT 5, concat(
        'The report blames ', coalesce(n.sha, concat('#', n.number)), ', which is no other change in the lake.'
    )
    FROM blamed_names n LEFT ANTI JOIN (SELECT unnest(positions) AS position FROM blamed) b ON b.position = n.position
    UNION ALL
    SELECT 2, concat('No candidate matches ', g.given, '.')
    FROM (
        SELECT 'frames' AS signal, 'the frames and symbols' AS given FROM asked_frames HAVING count(*) > 0
        UNION ALL SELECT 'named_path', 'the paths' WHERE cardinality($path) > 0
        UNION ALL SELECT 'pattern', 'the patterns' WHERE cardinality($pattern) > 0
    ) g
    LEFT ANTI JOIN (SELECT signal FROM near_code_signals UNION ALL SELECT signal FROM wide_code_signals) l
        ON l.signal = g.signal
    UNION ALL
    SELECT 2, 'No change in the window edits code; the setting code_pattern says what that is.'
    FROM first_pass WHERE suspects = 0
    UNION ALL
    SELECT 8, concat('Of the ', max(runs), ' places that the fix changed, ', count(*), ' were traced.')
    FROM ranges HAVING max(runs) > count(*)
    UNION ALL
    SELECT 8, 'Only the start and the end of the text were read.' WHERE $is_text_cut
)
ORDER BY position, note;

SELECT
    l.merge_sha, l.pr_number, l.key, l.title, l.author, l.merged_at, l.first_release,
    round(CASE WHEN l.blame IS NULL THEN l.score ELSE 1 END, 3) AS score, l.in_window,
    array_remove_all(array_concat(
        [
            CASE WHEN l.blame IS NOT NULL THEN 'the report blames it' ELSE '' END,
            CASE WHEN l.model_rank IS NOT NULL THEN concat('the language model ranks it ', l.model_rank) ELSE '' END
        ],
        coalesce(r.why, []), [coalesce(l.caveat, '')]
    ), '') AS why,
    r.legs, CASE WHEN $marks THEN coalesce(m.marks, []) END AS marks
FROM listed l LEFT JOIN reasons r ON r.id = l.id LEFT JOIN suspect_marks m ON m.id = l.id
ORDER BY l.rank;
