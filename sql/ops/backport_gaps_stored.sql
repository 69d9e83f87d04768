-- The latest stored report, in the shape of a fresh one.
--
-- needs: policies, asked_branches, reported_branches, asked_start, stored_branches
-- needs: $stored_day, $stored_since, $branch, $scope, $asked_scope, $check, $path, changes_in_paths
-- gives: report (one row for each stored fix and branch in the scope)
-- gives: branches_in_report (one row for each branch that the report covers, with the counts of what it does not list)

-- include: backports/policies.sql
-- include: backports/reported_branches.sql
-- include: backports/asked_start.sql
-- include: backports/asked_paths.sql
-- include: backports/remarks.sql

CREATE TEMP TABLE refuse_no_report WITH (role = 'refusal') AS
SELECT 'no report is stored yet; run `prlake backport-gaps --store` first' AS message, 'not_found' AS code
WHERE $stored_day IS NULL;

CREATE TEMP TABLE refuse_uncovered WITH (role = 'refusal') AS
SELECT
    concat('the stored report does not cover ', b.branch, '; store a new one, or drop --stored') AS message,
    'bad_request' AS code
FROM reported_branches b LEFT ANTI JOIN stored_branches s ON s.branch = b.branch
WHERE $stored_day IS NOT NULL AND ($check OR cardinality($branch) > 0);

CREATE TEMP TABLE refuse_earlier_start WITH (role = 'refusal') AS
SELECT
    concat('the stored report starts on ', to_char($stored_since, '%Y-%m-%d'), ', and wanted fixes from before then are open; ',
        'store a new one, or drop --stored') AS message,
    'bad_request' AS code
FROM asked_start a CROSS JOIN (SELECT sum(before_range) AS open_rows FROM stored_branches) s
WHERE $check AND s.open_rows > 0 AND (a.is_fork OR a.since < $stored_since);

CREATE TEMP TABLE stored_rows AS
SELECT
    -- The first release stored no `fix_sha`.
    r.* EXCLUDE (day, repo) REPLACE (coalesce(r.fix_sha, r.merge_sha) AS fix_sha),
    a.is_fork OR coalesce(r.merged_at >= a.since, true) AS is_in_range
FROM asked_start a CROSS JOIN backport_gaps r
WHERE r.day = $stored_day
    AND (cardinality($branch) = 0 OR r.branch IN (SELECT branch FROM asked_branches))
    AND (cardinality($path) = 0 OR r.merge_sha IN (SELECT merge_sha FROM changes_in_paths))
    AND CASE $asked_scope WHEN 'wanted' THEN r.tier = 'wanted' WHEN 'fixes' THEN r.tier <> 'other' ELSE true END;

CREATE TEMP TABLE report AS SELECT * EXCLUDE (is_in_range) FROM stored_rows WHERE is_in_range;

CREATE TEMP TABLE branches_in_report AS
WITH
cut_off AS (
    SELECT branch, count(*) AS open_rows FROM stored_rows
    WHERE NOT is_in_range AND tier = 'wanted' AND dismissed IS NULL AND verdict IN ('gap', 'unknown', 'pending')
    GROUP BY branch
)
SELECT
    b.branch, greatest(a.since, $stored_since) AS since,
    b.policy = 'active' AND b.parent IS NOT NULL AND coalesce($scope <> 'wanted', b.is_newest OR b.is_trunk) AS lists_unmarked,
    coalesce(s.no_source, 0) AS no_source, coalesce(s.before_range, 0) + coalesce(c.open_rows, 0) AS before_range
FROM asked_start a CROSS JOIN policies b
JOIN stored_branches s ON s.branch = b.branch LEFT JOIN cut_off c ON c.branch = b.branch
WHERE cardinality($branch) = 0 OR b.branch IN (SELECT branch FROM asked_branches);

CREATE TEMP TABLE skipped_since WITH (role = 'skipped') AS
SELECT DISTINCT 'later_changes' AS leg, 'stored_earlier' AS cause
FROM policies b JOIN stored_branches s ON s.branch = b.branch WHERE s.tip_sha <> b.tip_sha;

CREATE TEMP TABLE notes_stored WITH (role = 'notes') AS
SELECT concat(
    'This is the report stored on ', CAST($stored_day AS VARCHAR),
    ', of the changes since ' || to_char($stored_since, '%Y-%m-%d'), '.',
    CASE WHEN $asked_scope IS NOT NULL AND $asked_scope IS DISTINCT FROM $scope THEN concat(
        ' It was made with ', coalesce('scope ' || $scope, 'the default scope'), ', so it has no more than that.') END
) AS note;

-- Last, because its notes follow the one above, and it ends in the op's query.
-- include: backports/presentation.sql
