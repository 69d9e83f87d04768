-- The latest stored report, in the shape of a fresh one.

-- include: backports/policies.sql

CREATE TEMP TABLE refuse_no_report AS
SELECT 'no report is stored yet; run `prlake backport-gaps --store` first' AS message WHERE $stored_day IS NULL;

CREATE TEMP TABLE covered_branches AS
SELECT branch FROM policies
WHERE array_has($stored_branches, branch) AND (cardinality($branch) = 0 OR branch IN (SELECT branch FROM asked_branches));

CREATE TEMP TABLE refuse_uncovered AS
SELECT concat('the stored report does not cover ', branch, '; store a new one, or drop --stored') AS message
FROM reported_branches
WHERE $stored_day IS NOT NULL AND NOT array_has($stored_branches, branch) AND ($check OR cardinality($branch) > 0);

CREATE TEMP TABLE report AS
SELECT * EXCLUDE (day, repo) FROM backport_gaps
WHERE day = $stored_day
    AND (cardinality($branch) = 0 OR branch IN (SELECT branch FROM asked_branches))
    AND CASE $scope WHEN 'wanted' THEN tier = 'wanted' WHEN 'fixes' THEN tier <> 'other' ELSE true END
    AND merged_at >= coalesce($since, merged_at);

CREATE TEMP TABLE folded AS
SELECT branch, 0 AS changes FROM policies;

CREATE TEMP TABLE notes_stored AS
SELECT concat('This is the report stored on ', CAST($stored_day AS VARCHAR), '.') AS note;

-- include: backports/presentation.sql
