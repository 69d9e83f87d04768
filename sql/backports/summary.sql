-- Counts the rows of a report for each branch.
--
-- needs: report, policies, branches_in_report, gaps_without_source, $scope, $branch
-- gives: summary (one row for each branch, newest first)

CREATE TEMP TABLE summary WITH (role = 'summary') AS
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
        AND coalesce($scope <> 'wanted', p.is_newest OR cardinality($branch) > 0))
        THEN coalesce(c.unmarked_gaps, 0)
    END AS unmarked_gaps,
    coalesce(c.other_gaps, 0) AS other_gaps, coalesce(c.pending, 0) AS pending, coalesce(c.unknown, 0) AS unknown,
    coalesce(c.covered, 0) AS covered, coalesce(c.unreleased, 0) AS unreleased,
    coalesce(c.not_affected, 0) AS not_affected, coalesce(c.dismissed, 0) AS dismissed,
    coalesce(f.changes, 0) AS no_source
FROM policies p
LEFT JOIN branches_in_report r ON r.branch = p.branch
LEFT JOIN counts c ON c.branch = p.branch
LEFT JOIN gaps_without_source f ON f.branch = p.branch
ORDER BY p.age;
