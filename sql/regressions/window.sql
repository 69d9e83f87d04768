-- The window. Each end comes from the first that has one: the versions, the issue, the dates.

CREATE TEMP TABLE asked_ends AS
SELECT DISTINCT kind, name, concat(kind, ' ', name) AS role FROM (
    SELECT 'good' AS kind, $good_version AS name UNION ALL SELECT 'bad', $bad_version UNION ALL SELECT 'sha', $bad_sha UNION ALL SELECT 'trunk', NULL
    UNION ALL SELECT 'clean', unnest(clean_on) FROM asked_issue WHERE $good_version IS NULL
    UNION ALL SELECT 'reproduces', unnest(reproduces_on) FROM asked_issue WHERE $bad_version IS NULL
)
WHERE name IS NOT NULL OR kind = 'trunk';

-- include: history/ends.sql

CREATE TEMP TABLE span AS
WITH
named AS (
    SELECT a.kind AS role, a.name, e.sha, e.ingested_sha, a.kind IN ('good', 'clean') AS is_good,
        array_position(['good', 'bad', 'clean', 'reproduces', 'sha', 'trunk'], a.kind) AS preference
    FROM asked_ends a LEFT JOIN ends e ON e.role = a.role WHERE e.role IS NOT NULL OR a.kind = 'trunk' OR NOT $has_repo
),
bad AS (SELECT * FROM named WHERE NOT is_good ORDER BY preference, version_key(name), name LIMIT 1),
good AS (
    SELECT g.* FROM bad b CROSS JOIN named g
    WHERE g.role = 'good' OR (g.role = 'clean' AND coalesce(b.role = 'sha' OR version_key(g.name) < version_key(b.name), true))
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
FROM bad b LEFT JOIN good g ON true;

CREATE TEMP TABLE refuse_window AS
SELECT concat('no branch, tag or commit matches "', a.name, '"; `SELECT tag FROM releases` lists the versions') AS message
FROM asked_ends a LEFT ANTI JOIN ends e ON e.role = a.role WHERE a.kind IN ('good', 'bad', 'sha') AND $has_repo
UNION ALL
SELECT
    CASE
        WHEN base = head THEN concat(good, ' and ', coalesce(bad, 'the trunk'), ' are the same commit, so the window is empty; give an older good version')
        ELSE concat('the good version ', good, ' comes after the bad one, ', coalesce(bad, 'the trunk'), '; swap them, or give an older good version')
    END
FROM span
WHERE is_ancestor(head, base) OR (version_key(good) > version_key(bad) AND regexp_like(concat(good, ' ', bad), '[0-9][._][0-9]\S* \S*[0-9][._][0-9]') AND NOT coalesce(is_ancestor(base, head), false));

-- Within one branch, "picked from" marks a part that was split off a larger change, and so is no copy.
CREATE TEMP TABLE pairs AS
SELECT DISTINCT l.merge_sha AS copy, l.target_merge_sha AS original
FROM (SELECT * FROM links WHERE kind = 'backport_of' AND evidence <> 'same_subject') l JOIN pr_history o ON o.merge_sha = l.target_merge_sha
WHERE o.branch <> l.branch;

-- The bug's own fix, on every branch.
CREATE TEMP TABLE own_fixes AS
WITH
originals AS (SELECT coalesce(p.original, f.merge_sha) AS merge_sha FROM fixes f LEFT JOIN pairs p ON p.copy = f.merge_sha WHERE f.role = 'own')
SELECT merge_sha FROM originals UNION SELECT p.copy FROM originals o JOIN pairs p ON p.original = o.merge_sha;

-- All that the bad end has and that came before the fix, or else a tracker's merged pull requests.
-- The text of a change is read later, for the few that are listed.
CREATE TEMP TABLE reached AS
WITH
every AS (
    SELECT c.ordinal AS id, c.merge_sha, c.year, NULL AS tracker, NULL AS key, NULL AS pr_number, NULL AS title, c.merged_at, NULL AS first_release, NULL AS files, c.diff_read,
        coalesce(is_ancestor(c.merge_sha, s.base), false) AS is_good
    FROM span s JOIN pr_history c ON is_ancestor(c.merge_sha, s.head)
    UNION ALL
    SELECT CAST(row_number() OVER (ORDER BY t.closed_at, t.key) AS BIGINT), NULL, NULL, t.tracker, upper(t.key), t.number, t.title, t.closed_at, t.release, t.files, 'files',
        coalesce(version_key(t.release) <= version_key(s.good), s.good IS NOT NULL)
    FROM span s CROSS JOIN (
        SELECT *, version AS release FROM (SELECT *, unnest(array_append(fix_versions, NULL)) AS version FROM tracker_items WHERE kind = 'pr' AND state = 'merged' AND NOT is_backport_pr)
        QUALIFY row_number() OVER (PARTITION BY tracker, key ORDER BY version_key(version)) = 1
    ) t
    WHERE NOT $has_repo AND coalesce(version_key(t.release) <= version_key(s.bad), s.bad IS NULL)
)
SELECT e.* FROM own_fixes f
RIGHT ANTI JOIN (SELECT e.* FROM span s CROSS JOIN every e WHERE coalesce(e.merged_at < s.until, true)) e ON is_ancestor(f.merge_sha, e.merge_sha);

-- A copy stands for its original, unless the bad version has both, or the good version has either.
CREATE TEMP TABLE changes AS
WITH
copies AS (
    SELECT p.copy AS merge_sha FROM pairs p CROSS JOIN span s GROUP BY p.copy HAVING bool_and(is_ancestor(p.original, s.head) OR coalesce(is_ancestor(p.original, s.base), false))
    UNION
    SELECT p.original FROM pairs p JOIN span s ON is_ancestor(p.copy, s.base)
),
bounds AS (SELECT max(merged_at) AS newest FROM reached)
SELECT r.*, b.newest,
    NOT r.is_good AND (s.good IS NOT NULL OR coalesce(r.merged_at >= coalesce(s.since, b.newest - $window), true)) AS in_window
FROM (span s CROSS JOIN bounds b) CROSS JOIN (copies c RIGHT ANTI JOIN reached r ON r.merge_sha = c.merge_sha);

-- Evidence about a change is also about its backport.
CREATE TEMP TABLE pointed AS
WITH
evidence AS (SELECT merge_sha, 'blamed' AS leg, 1.0 / (1 + place) AS value, 'the report blames it' AS why FROM blamed UNION ALL SELECT * FROM vouched),
backports AS (
    SELECT DISTINCT p.original, c.merge_sha FROM evidence e JOIN pairs p ON p.original = e.merge_sha JOIN changes c ON c.merge_sha = p.copy
)
SELECT e.* REPLACE (coalesce(b.merge_sha, e.merge_sha) AS merge_sha) FROM evidence e LEFT JOIN backports b ON b.original = e.merge_sha;

CREATE TEMP TABLE near AS
SELECT c.* FROM changes c LEFT JOIN (SELECT DISTINCT merge_sha FROM pointed) p ON p.merge_sha = c.merge_sha WHERE c.in_window OR p.merge_sha IS NOT NULL;

CREATE TEMP TABLE refuse_empty AS
SELECT
    CASE
        WHEN s.head IS NULL AND $has_repo THEN 'the trunk may not be read; name a release branch with --bad-version'
        WHEN NOT $has_repo THEN 'the repository was never ingested, and no merged pull request of a tracker is in the window; run `prlake ingest <path|url>`'
        WHEN s.good IS NOT NULL THEN concat('the window is empty: ', coalesce(s.bad, 'the trunk'), ' has no change of its own that ', s.good, ' lacks, before any fix; give an older good version')
        ELSE 'the window is empty: no change was merged between those dates; widen --after and --before'
    END AS message
FROM span s CROSS JOIN (SELECT count(*) AS candidates FROM changes WHERE in_window) WHERE candidates = 0;
