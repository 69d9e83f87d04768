-- The window in which the bug came in. Each end is taken from the caller's versions, else the issue's, else the dates.
--
-- `good` and `bad` are the versions' names, and `base` and `head` their commits in the lake.
--
-- needs: asked_issue, revisions, $after, $bad_sha, $bad_version, $before, $good_version, $has_repo
-- gives: asked_revisions (one row for each version or commit that the caller or the issue names, and the trunk)
-- gives: window_bounds (one row)

-- include: regressions/report.sql
-- include: history/revisions.sql

CREATE TEMP TABLE asked_revisions AS
SELECT DISTINCT kind, name, concat(kind, ' ', name) AS role FROM (
    SELECT 'good' AS kind, $good_version AS name
    UNION ALL SELECT 'bad', $bad_version
    UNION ALL SELECT 'sha', $bad_sha
    UNION ALL SELECT 'trunk', NULL
    UNION ALL SELECT 'clean', unnest(clean_on) FROM asked_issue WHERE $good_version IS NULL
    UNION ALL SELECT 'reproduces', unnest(reproduces_on) FROM asked_issue WHERE $bad_version IS NULL
)
WHERE name IS NOT NULL OR kind = 'trunk';

CREATE TEMP TABLE window_bounds AS
WITH
named AS (
    SELECT a.kind AS role, a.name, e.sha, e.ingested_sha, a.kind IN ('good', 'clean') AS is_good,
        array_position(['good', 'bad', 'clean', 'reproduces', 'sha', 'trunk'], a.kind) AS preference
    FROM asked_revisions a LEFT JOIN revisions e ON e.role = a.role
    WHERE e.role IS NOT NULL OR a.kind = 'trunk' OR NOT $has_repo
),
-- Of an issue's versions, the oldest that has the bug, and the newest below that which does not.
bad_end AS (SELECT * FROM named WHERE NOT is_good ORDER BY preference, version_key(name), name LIMIT 1),
good_end AS (
    SELECT g.* FROM bad_end b CROSS JOIN named g
    WHERE g.role = 'good'
        OR (g.role = 'clean' AND coalesce(b.role = 'sha' OR version_key(g.name) < version_key(b.name), true))
    ORDER BY g.preference, version_key(g.name) DESC NULLS LAST, g.name LIMIT 1
)
SELECT
    g.ingested_sha AS base, g.name AS good, b.ingested_sha AS head, b.sha AS head_sha, b.name AS bad,
    CASE WHEN g.role IS NULL THEN $after END AS since, CASE WHEN b.role IN ('sha', 'trunk') THEN $before END AS until,
    CASE
        WHEN g.role = 'good' OR b.role = 'bad' THEN 'versions'
        WHEN g.role = 'clean' OR b.role = 'reproduces' THEN 'issue'
        WHEN b.role = 'sha' OR $after IS NOT NULL OR $before IS NOT NULL THEN 'dates'
        ELSE 'default'
    END AS window_from,
    g.role IS NOT NULL OR $after IS NOT NULL AS has_start
FROM bad_end b LEFT JOIN good_end g ON true;

CREATE TEMP TABLE refuse_window WITH (role = 'refusal') AS
SELECT
    concat('no branch, tag or commit matches "', a.name, '"; `SELECT tag FROM releases` lists the versions') AS message,
    'not_found' AS code
FROM asked_revisions a LEFT ANTI JOIN revisions e ON e.role = a.role
WHERE a.kind IN ('good', 'bad', 'sha') AND $has_repo
UNION ALL
SELECT
    CASE
        WHEN base = head THEN concat(
            good, ' and ', coalesce(bad, 'the trunk'),
            ' are the same commit, so the window is empty; give an older good version'
        )
        ELSE concat(
            'the good version ', good, ' comes after the bad one, ', coalesce(bad, 'the trunk'),
            '; swap them, or give an older good version'
        )
    END,
    'bad_request'
FROM window_bounds
-- Where ancestry does not order the two, their numbers do, if both look like versions.
WHERE is_ancestor(head, base) OR (
    version_key(good) > version_key(bad) AND regexp_like(concat(good, ' ', bad), '[0-9][._][0-9]\S* \S*[0-9][._][0-9]')
        AND NOT coalesce(is_ancestor(base, head), false)
);
