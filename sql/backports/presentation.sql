-- Needs `report`, `covered_branches` and `folded`. The summary, the gate and the rows in reading order.

CREATE TEMP TABLE summary AS
WITH
counts AS (
    SELECT
        branch,
        count(*) FILTER (WHERE verdict = 'gap' AND dismissed IS NULL AND tier = 'wanted') AS wanted_gaps,
        count(*) FILTER (WHERE verdict = 'gap' AND dismissed IS NULL AND tier = 'unmarked') AS unmarked_gaps,
        count(*) FILTER (WHERE verdict = 'gap' AND dismissed IS NULL AND tier = 'other') AS other_gaps,
        count(*) FILTER (WHERE verdict = 'pending' AND dismissed IS NULL) AS pending,
        count(*) FILTER (WHERE verdict = 'unknown' AND dismissed IS NULL) AS unknown,
        count(*) FILTER (WHERE verdict = 'covered') AS covered,
        count(*) FILTER (WHERE verdict = 'covered' AND backport_sha IS NOT NULL AND first_tag IS NULL) AS unreleased,
        count(*) FILTER (WHERE verdict = 'not_affected') AS not_affected,
        count(*) FILTER (WHERE verdict IN ('gap', 'pending', 'unknown') AND dismissed IS NOT NULL) AS dismissed
    FROM report GROUP BY branch
)
SELECT
    p.branch, p.version, p.is_trunk, p.policy, p.basis, p.active_at, r.branch IS NOT NULL AS is_reported,
    coalesce(c.wanted_gaps, 0) AS wanted_gaps,
    -- Null where the branch was not asked for unmarked fixes.
    CASE WHEN c.unmarked_gaps > 0 OR (p.policy = 'active' AND NOT p.is_trunk
        AND coalesce($scope <> 'wanted', p.is_newest OR cardinality($branch) > 0)) THEN coalesce(c.unmarked_gaps, 0) END AS unmarked_gaps,
    coalesce(c.other_gaps, 0) AS other_gaps, coalesce(c.pending, 0) AS pending, coalesce(c.unknown, 0) AS unknown,
    coalesce(c.covered, 0) AS covered, coalesce(c.unreleased, 0) AS unreleased,
    coalesce(c.not_affected, 0) AS not_affected, coalesce(c.dismissed, 0) AS dismissed,
    coalesce(f.changes, 0) AS no_source
FROM policies p
LEFT JOIN covered_branches r ON r.branch = p.branch
LEFT JOIN counts c ON c.branch = p.branch
LEFT JOIN folded f ON f.branch = p.branch
ORDER BY p.age;

CREATE TEMP TABLE refuse_empty_gate AS
SELECT 'there is no release branch to check; name them with `prlake ingest --branch GLOB`, or set a policy other than eol' AS message
FROM (SELECT count(*) AS branches FROM reported_branches WHERE NOT is_trunk OR cardinality($branch) > 0)
WHERE $check AND branches = 0 AND NOT $is_one_of_all;

-- Without the trunk no fix is known, which must not pass for none missing.
CREATE TEMP TABLE verdict AS
SELECT CASE WHEN failing + unread > 0 THEN 'fail' ELSE 'pass' END AS verdict, failing
FROM (SELECT count(*) AS failing FROM report WHERE tier = 'wanted' AND dismissed IS NULL AND array_has($fail_on, verdict))
CROSS JOIN (SELECT count(*) AS unread FROM skipped_trunk)
WHERE $check;

-- Patterns choose the rows of every scope but `all`.
CREATE TEMP TABLE epistemic AS
SELECT
    CASE
        WHEN $depth = 'symbol' THEN 'lower_bound'
        WHEN $scope = 'all' AND bool_and(exact) THEN 'exact'
        ELSE 'heuristic'
    END AS epistemic
FROM report;

CREATE TEMP TABLE notes AS
SELECT concat('The check ', CASE WHEN verdict = 'fail' THEN 'fails' ELSE 'passes' END, '. Open rows of wanted fixes: ', failing, '.') AS note
FROM verdict;

CREATE TEMP TABLE notes_new AS
SELECT coalesce(
    'Only what is new since the report of ' || CAST($earlier_day AS VARCHAR) || ' is listed.',
    'No earlier report is stored, so every row is new.') AS note
WHERE $new;

CREATE TEMP TABLE notes_branches AS
SELECT 'No release branch was found. Name them with `prlake ingest <clone> --branch GLOB`.' AS note
FROM (SELECT count(*) AS branches FROM policies WHERE NOT is_trunk) WHERE branches = 0;

-- With `new`, only the rows that an earlier stored report lacks or judged otherwise.
WITH
earlier AS (
    SELECT merge_sha, branch, verdict FROM backport_gaps WHERE $new AND day = $earlier_day
)
SELECT r.*, e.verdict AS previous_verdict
FROM policies p
JOIN report r ON r.branch = p.branch
LEFT JOIN earlier e ON e.merge_sha = r.merge_sha AND e.branch = r.branch
WHERE NOT $new OR e.verdict IS DISTINCT FROM r.verdict
ORDER BY
    array_position(['gap', 'unknown', 'pending', 'covered', 'not_affected'], r.verdict),
    r.dismissed IS NOT NULL,
    array_position(['wanted', 'unmarked', 'other'], r.tier),
    r.is_security DESC, r.merged_at DESC, r.merge_sha, p.age;
