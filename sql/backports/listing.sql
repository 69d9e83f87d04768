-- Chooses the rows that a report lists, by its scope, its branches and its time range.
--
-- takes: rows (the table `verdicts`, or a stage with the columns of it that are read here)
-- needs: {{rows}}, time_range, reported_branches, changes_in_paths, $scope, $branch, $path
-- gives: listed_pairs (one row for each fix and branch to list)
-- gives: branches_in_report (one row for each branch that the report covers, with the counts of what it does not list)

-- include: backports/asked_paths.sql

-- A caller who names branches gets their unmarked fixes too.
SET listed_scopes = CASE
    WHEN $scope = 'all' THEN ['wanted', 'default', 'fixes', 'all']
    WHEN $scope = 'wanted' THEN ['wanted']
    WHEN $scope = 'fixes' OR cardinality($branch) > 0 THEN ['wanted', 'default', 'fixes']
    ELSE ['wanted', 'default']
END;

CREATE TEMP TABLE listable_rows AS
WITH
listable AS (
    SELECT
        v.merge_sha, v.branch, v.verdict, v.reason, v.tier, v.twin_sha, v.dismissed IS NOT NULL AS is_dismissed, t.is_bound,
        v.tier = 'wanted' AND v.verdict IN ('gap', 'unknown', 'pending') AS is_wanted_and_open,
        CASE
            -- By default, an upstream's fixes are listed since the fork.
            WHEN t.is_fork OR (v.source_age < 0 AND NOT t.is_bound) THEN v.is_after_fork
            ELSE v.merged_at >= t.since AND NOT coalesce(reaches(t.reach, v.ordinal), false)
        END AS is_after_start,
        t.is_fork,
        coalesce(array_has($listed_scopes, v.scope), false) AS is_in_scope,
        coalesce(array_has($listed_scopes, v.scope_with_source), false) AS lacks_source
    FROM time_range t CROSS JOIN (SELECT branch FROM reported_branches) b JOIN {{rows}} v ON v.branch = b.branch
    -- `is_followed` is null where the fix is not offered to the branch.
    WHERE v.is_followed
        OR (NOT v.is_followed AND v.merged_at >= CASE WHEN v.is_after_fork THEN t.since ELSE t.inherited_since END)
    -- One fix may have been made on several branches. Its copy on the newest stands for all.
    QUALIFY v.source_age = min(v.source_age) OVER (PARTITION BY v.fix_sha, v.branch)
)
-- A wanted fix from before the fork may have been undone since.
SELECT *, is_after_start OR (is_fork AND is_wanted_and_open) AS is_in_range
FROM (
    SELECT * FROM listable WHERE cardinality($path) = 0
    UNION ALL
    SELECT * FROM listable WHERE cardinality($path) > 0 AND merge_sha IN (SELECT merge_sha FROM changes_in_paths)
);

-- A fix that was made on a branch is left out where the trunk's own change for it is wanted.
CREATE TEMP TABLE rows_in_scope AS
SELECT v.* FROM (SELECT merge_sha, branch FROM listable_rows WHERE tier = 'wanted') twin
RIGHT ANTI JOIN listable_rows v ON twin.merge_sha = v.twin_sha AND twin.branch = v.branch
WHERE v.is_in_scope OR v.lacks_source;

CREATE TEMP TABLE listed_pairs AS
SELECT
    merge_sha, branch, verdict, reason,
    -- Scope `all` is for counting, and a trial pick costs more than all the rest of a row.
    coalesce($scope, '') <> 'all' AS traces_conflicts,
    NOT is_dismissed AND (tier = 'wanted' OR (tier = 'unmarked' AND coalesce($scope, '') <> 'all')) AS tries_pick
FROM rows_in_scope
WHERE is_in_scope AND (is_in_range OR (NOT is_bound AND is_wanted_and_open));

CREATE TEMP TABLE branches_in_report AS
SELECT
    b.branch, t.since,
    bool_or(b.policy = 'active' AND b.parent IS NOT NULL
        AND coalesce($scope <> 'wanted', b.is_newest OR b.is_trunk OR cardinality($branch) > 0)) AS lists_unmarked,
    count(*) FILTER (WHERE r.is_in_range AND r.lacks_source AND NOT r.is_in_scope) AS no_source,
    count(*) FILTER (WHERE r.is_bound AND NOT r.is_in_range AND r.is_in_scope AND r.is_wanted_and_open AND NOT r.is_dismissed)
        AS before_range
FROM reported_branches b LEFT JOIN time_range t ON true LEFT JOIN rows_in_scope r ON r.branch = b.branch
GROUP BY b.branch, t.since;
