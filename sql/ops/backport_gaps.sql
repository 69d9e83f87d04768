-- Which release branches lack which fixes.
--
-- needs: policies, reported_branches, asked_start, listable_pairs, tiered_verdicts
-- needs: $window, $has_days, $scope, $branch, $check, $is_one_of_all
-- gives: time_range (one row; `is_bound` if the caller gave it, so that nothing older is listed)
-- gives: listed_rows (one row for each fix and branch in the scope)
-- gives: branches_in_report (one row for each branch that the report covers, with the counts of what it does not list)

-- include: backports/policies.sql
-- include: backports/reported_branches.sql
-- include: backports/asked_start.sql
-- include: backports/report_pairs.sql
-- include: backports/hints.sql
-- include: backports/evidence.sql
-- include: backports/verdicts.sql
-- include: backports/commit_verdicts.sql
-- include: backports/bundles.sql
-- include: backports/marks.sql
-- include: backports/dismissals.sql
-- include: backports/causes.sql
-- include: backports/tiers.sql
-- include: backports/report.sql

CREATE TEMP TABLE time_range AS
SELECT coalesce(a.since, p.as_of - $window) AS since, p.as_of, a.reach, a.is_fork,
    a.since IS NOT NULL OR $has_days AS is_bound
FROM asked_start a CROSS JOIN policies p WHERE p.is_trunk;

CREATE TEMP TABLE refuse_empty_range WITH (role = 'refusal') AS
SELECT
    concat(
        'the newest change is of ', to_char(as_of, '%Y-%m-%d'),
        ', so there is nothing to check; give an earlier --since') AS message,
    'bad_request' AS code
FROM time_range WHERE $check AND since > as_of AND NOT $is_one_of_all;

CREATE TEMP TABLE scoped_rows AS
WITH
listable AS (
    SELECT v.*, v.verdict IN ('gap', 'unknown', 'pending') AS is_open
    FROM listable_pairs p JOIN tiered_verdicts v ON v.merge_sha = p.merge_sha AND v.branch = p.branch
    -- One fix may have been made on several branches. Its copy on the newest stands for all.
    QUALIFY v.source_age = min(v.source_age) OVER (PARTITION BY v.fix_sha, v.branch)
)
SELECT
    v.*, t.is_bound,
    CASE
        -- A wanted fix from before the fork may have been undone since.
        WHEN t.is_fork THEN v.ordinal > v.fork_ordinal OR (v.is_open AND v.tier = 'wanted')
        ELSE v.merged_at >= t.since AND NOT coalesce(reaches(t.reach, v.ordinal), false)
    END AS is_in_range,
    CASE
        -- If the trunk has its own change for a fix that was made on a branch, that change's rows are listed instead.
        WHEN NOT v.is_from_trunk AND NOT v.is_open_on_trunk
            THEN v.why IN ('security', 'marked') AND v.tier = 'wanted' AND v.lacking > 0 AND v.is_open AND twin.branch IS NULL
        WHEN NOT v.is_downstream
            THEN v.is_open AND (v.tier = 'wanted'
                OR (v.tier = 'unmarked' AND v.why = 'branch_only' AND coalesce($scope <> 'wanted', true)))
        WHEN $scope = 'all' OR v.tier = 'wanted' THEN true
        WHEN $scope = 'wanted' THEN false
        -- A warning: the branch still has a fix that the trunk has reverted.
        WHEN v.trunk_revert_sha IS NOT NULL AND v.verdict = 'covered' THEN true
        WHEN $scope = 'fixes' THEN v.tier = 'unmarked'
        ELSE v.tier = 'unmarked' AND ((v.is_newest AND v.is_offered) OR cardinality($branch) > 0
            OR (v.has_named_cause AND v.is_open))
    END AS is_in_scope
FROM time_range t CROSS JOIN listable v
LEFT JOIN (SELECT merge_sha, branch FROM listable WHERE tier = 'wanted') twin
    ON twin.merge_sha = v.twin_sha AND twin.branch = v.branch;

CREATE TEMP TABLE listed_rows AS
SELECT *,
    -- Scope `all` is for counting, and a trial pick costs more than all the rest of a row.
    coalesce($scope, '') <> 'all' AS traces_conflicts,
    dismissed IS NULL AND (tier = 'wanted' OR (tier = 'unmarked' AND coalesce($scope, '') <> 'all')) AS tries_pick
FROM scoped_rows
WHERE is_in_scope AND (is_in_range OR (NOT is_bound AND tier = 'wanted' AND is_open));

CREATE TEMP TABLE branches_in_report AS
SELECT
    b.branch, t.since,
    bool_or(b.policy = 'active' AND NOT b.is_trunk AND coalesce($scope <> 'wanted', b.is_newest OR cardinality($branch) > 0))
        AS lists_unmarked,
    -- Gaps that would be listed if they touched any source.
    count(*) FILTER (WHERE
        r.is_in_range AND r.is_downstream AND coalesce($scope, '') <> 'all' AND r.verdict = 'gap' AND r.tier = 'other'
        AND r.policy = 'active' AND NOT r.touches_source
        AND (r.is_on_older OR (r.fix_signal IS NOT NULL AND ($scope = 'fixes' OR ($scope IS NULL AND r.is_newest))))
    ) AS no_source,
    count(*) FILTER (WHERE
        r.is_bound AND NOT r.is_in_range AND r.is_in_scope AND r.tier = 'wanted' AND r.is_open AND r.dismissed IS NULL
    ) AS before_range
FROM reported_branches b LEFT JOIN time_range t ON true LEFT JOIN scoped_rows r ON r.branch = b.branch
GROUP BY b.branch, t.since;

CREATE TEMP TABLE notes_range WITH (role = 'notes') AS
SELECT concat(
    'Covers the changes since ', CASE WHEN is_fork THEN 'each branch forked' ELSE to_char(since, '%Y-%m-%d') END,
    CASE WHEN NOT is_bound THEN ', and any older wanted fix that is still open' END,
    '. The newest in the lake is of ', to_char(as_of, '%Y-%m-%d'), '.') AS note
FROM time_range;

-- Last, because its notes follow the one above, and it ends in the op's query.
-- include: backports/presentation.sql
