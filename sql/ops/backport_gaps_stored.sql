-- The latest stored report, in the shape of a fresh one.
--
-- needs: policies, asked_branches, reported_branches, $stored_day, $stored_branches, $branch, $scope, $since, $check
-- gives: report (one row for each stored fix and branch in the scope)
-- gives: branches_in_report (one row for each branch that the report covers)
-- gives: gaps_without_source (one row for each branch, with 0: that count is not stored)

-- include: backports/policies.sql
-- include: backports/reported_branches.sql

CREATE TEMP TABLE refuse_no_report WITH (role = 'refusal') AS
SELECT 'no report is stored yet; run `prlake backport-gaps --store` first' AS message, 'not_found' AS code
WHERE $stored_day IS NULL;

CREATE TEMP TABLE branches_in_report AS
SELECT branch FROM policies
WHERE array_has($stored_branches, branch) AND (cardinality($branch) = 0 OR branch IN (SELECT branch FROM asked_branches));

CREATE TEMP TABLE refuse_uncovered WITH (role = 'refusal') AS
SELECT
    concat('the stored report does not cover ', branch, '; store a new one, or drop --stored') AS message,
    'bad_request' AS code
FROM reported_branches
WHERE $stored_day IS NOT NULL AND NOT array_has($stored_branches, branch) AND ($check OR cardinality($branch) > 0);

CREATE TEMP TABLE report AS
SELECT * EXCLUDE (day, repo) FROM backport_gaps
WHERE day = $stored_day
    AND (cardinality($branch) = 0 OR branch IN (SELECT branch FROM asked_branches))
    AND CASE $scope WHEN 'wanted' THEN tier = 'wanted' WHEN 'fixes' THEN tier <> 'other' ELSE true END
    AND merged_at >= coalesce($since, merged_at);

CREATE TEMP TABLE gaps_without_source AS
SELECT branch, 0 AS changes FROM policies;

CREATE TEMP TABLE notes_stored WITH (role = 'notes') AS
SELECT concat('This is the report stored on ', CAST($stored_day AS VARCHAR), '.') AS note;

-- Last, because its notes follow the one above, and it ends in the op's query.
-- include: backports/presentation.sql
