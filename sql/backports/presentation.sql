-- Turns a report, fresh or stored, into the answer of `backport-gaps`.
--
-- needs: report, policies, $depth, $scope, $new, $earlier_day
-- gives: result (one row for each listed fix and branch, the most urgent first)

-- include: backports/summary.sql
-- include: backports/left_out_notes.sql
-- include: backports/gate.sql

-- In every scope but `all`, text patterns choose the rows, so the list is a heuristic even if each verdict is exact.
CREATE TEMP TABLE epistemic WITH (role = 'epistemic') AS
SELECT
    CASE
        WHEN $depth = 'symbol' THEN 'lower_bound'
        WHEN $scope = 'all' AND bool_and(exact) THEN 'exact'
        ELSE 'heuristic'
    END AS epistemic
FROM report;

CREATE TEMP TABLE notes_new WITH (role = 'notes') AS
SELECT coalesce(
    'Only what is new since the report of ' || CAST($earlier_day AS VARCHAR) || ' is listed.',
    'No earlier report is stored, so every row is new.') AS note
WHERE $new;

-- include: backports/no_branches_note.sql

-- With `--new`, a row is listed only if the earlier stored report lacks it or has another verdict for it.
SELECT r.*, e.verdict AS previous_verdict
FROM policies p
JOIN report r ON r.branch = p.branch
LEFT JOIN (SELECT merge_sha, branch, verdict FROM backport_gaps WHERE $new AND day = $earlier_day) e
    ON e.merge_sha = r.merge_sha AND e.branch = r.branch
WHERE NOT $new OR e.verdict IS DISTINCT FROM r.verdict
ORDER BY
    array_position(['gap', 'unknown', 'pending', 'covered', 'not_affected'], r.verdict),
    r.dismissed IS NOT NULL,
    array_position(['wanted', 'unmarked', 'other'], r.tier),
    r.is_security DESC, CASE WHEN r.tier <> 'wanted' THEN r.likelihood END DESC NULLS LAST, r.merged_at DESC, r.merge_sha, p.age;
