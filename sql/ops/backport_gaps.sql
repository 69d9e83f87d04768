-- Which release branches lack which recent changes.
--
-- needs: policies, reported_branches, tiered_verdicts
-- needs: $since, $window, $scope, $branch, $check, $is_one_of_all, $security_pattern, $fix_title_pattern
-- gives: pairs (one row for each recent change and branch to judge)
-- gives: listed_rows (one row for each fix and branch in the scope)
-- gives: branches_in_report (one row for each branch that the report covers)
-- gives: gaps_without_source (one row for each branch, with the number of gaps that are counted but not listed)

-- include: backports/policies.sql
-- include: backports/reported_branches.sql
-- include: backports/evidence.sql
-- include: backports/verdicts.sql
-- include: backports/tiers.sql
-- include: backports/report.sql

CREATE TEMP TABLE time_range AS
SELECT coalesce($since, as_of - $window) AS since, as_of FROM policies WHERE is_trunk;

CREATE TEMP TABLE refuse_empty_range WITH (role = 'refusal') AS
SELECT
    concat(
        'the newest change is of ', to_char(as_of, '%Y-%m-%d'),
        ', so there is nothing to check; give an earlier --since') AS message,
    'bad_request' AS code
FROM time_range WHERE $check AND since > as_of AND NOT $is_one_of_all;

-- A change of the trunk is judged on every branch that is reported on, and also on any other that changed in the time
-- range, because a backport to an older branch makes an unmarked change wanted. A fix that was made on a branch is
-- judged on the trunk and on the newer branches.
CREATE TEMP TABLE pairs AS
WITH
recent_changes AS (
    SELECT c.merge_sha, c.title, c.touches_source, b.is_trunk, b.age
    FROM time_range t CROSS JOIN (SELECT branch, is_trunk, age FROM policies) b JOIN pr_history c ON c.branch = b.branch
    WHERE c.merged_at >= t.since
),
targets AS (
    SELECT b.branch FROM time_range t CROSS JOIN policies b LEFT JOIN reported_branches r ON r.branch = b.branch
    WHERE NOT b.is_trunk AND (r.branch IS NOT NULL OR b.tip_at >= t.since)
),
backports_and_reverts AS (
    SELECT merge_sha FROM links WHERE kind IN ('backport_of', 'reverts') AND evidence <> 'same_subject'
),
made_on_branch AS (
    SELECT r.merge_sha, r.age FROM backports_and_reverts c RIGHT ANTI JOIN recent_changes r ON r.merge_sha = c.merge_sha
    WHERE NOT r.is_trunk AND r.touches_source
)
SELECT r.merge_sha, t.branch FROM targets t CROSS JOIN recent_changes r WHERE r.is_trunk
UNION ALL
SELECT f.merge_sha, b.branch
FROM (SELECT branch, age FROM policies WHERE is_trunk UNION SELECT branch, age FROM reported_branches) b
JOIN (
    SELECT DISTINCT m.merge_sha, f.age FROM made_on_branch f JOIN commits m ON m.merge_sha = f.merge_sha
    WHERE regexp_like(m.message, $security_pattern) OR regexp_like(m.subject, $fix_title_pattern)
) f ON b.age < f.age;

CREATE TEMP TABLE listed_rows AS
SELECT *,
    -- Scope `all` is for counting, and a trial pick costs more than all the rest of a row.
    coalesce($scope, '') <> 'all' AS traces_conflicts,
    dismissed IS NULL AND (tier = 'wanted' OR (tier = 'unmarked' AND coalesce($scope, '') <> 'all')) AS tries_pick
FROM tiered_verdicts
WHERE
    CASE
        -- If the trunk has its own change for a fix that was made on a branch, that change's rows are listed instead.
        WHEN source_branch <> trunk THEN tier = 'wanted' AND verdict IN ('gap', 'unknown') AND is_open_on_trunk
        WHEN $scope = 'all' OR tier = 'wanted' THEN true
        WHEN $scope = 'wanted' THEN false
        -- A warning: the branch still has a fix that the trunk has reverted.
        WHEN trunk_revert_sha IS NOT NULL AND verdict = 'covered' THEN true
        WHEN $scope = 'fixes' THEN tier = 'unmarked'
        ELSE tier = 'unmarked' AND (is_newest OR cardinality($branch) > 0)
    END;

CREATE TEMP TABLE branches_in_report AS SELECT branch FROM reported_branches;

-- Gaps that would be listed if they touched any source.
CREATE TEMP TABLE gaps_without_source AS
SELECT branch, count(*) AS changes FROM tiered_verdicts
WHERE coalesce($scope, '') <> 'all' AND verdict = 'gap' AND tier = 'other' AND policy = 'active' AND NOT touches_source
    AND (is_on_older OR (fix_signal IS NOT NULL AND ($scope = 'fixes' OR ($scope IS NULL AND is_newest))))
GROUP BY branch;

CREATE TEMP TABLE notes_range WITH (role = 'notes') AS
SELECT concat(
    'Covers the changes since ', to_char(since, '%Y-%m-%d'),
    '. The newest in the lake is of ', to_char(as_of, '%Y-%m-%d'), '.') AS note
FROM time_range;

-- Last, because its notes follow the one above, and it ends in the op's query.
-- include: backports/presentation.sql
