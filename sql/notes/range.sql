-- Finds the two ends of a release. A version stands for its tag.
--
-- needs: branch_names, $from, $to, $branch
-- gives: release_range (one row; `to_tag` is null at a branch's tip, and `from_tag` if nothing was released before)

-- include: backports/branch_names.sql

CREATE TEMP TABLE asked_tags AS
SELECT a.side, a.name, r.*
FROM (SELECT 'from' AS side, $from AS name UNION ALL SELECT 'to', $to) a
JOIN releases r ON r.tag = a.name OR (r.is_primary AND r.tag LIKE 'v%' AND substr(r.tag, 2) = a.name)
QUALIFY row_number() OVER (PARTITION BY a.side ORDER BY r.tag = a.name DESC) = 1;

-- With only `from`, the release is at the tip of that tag's branch.
CREATE TEMP TABLE release_end AS
SELECT branch, tag, sha, reach, ordinal IS NULL AS is_off_branches, is_prerelease, is_primary FROM asked_tags WHERE side = 'to'
UNION ALL
SELECT b.branch, NULL, b.tip_sha, b.reach, false, false, true
FROM branch_names n CROSS JOIN (
    SELECT max(CASE WHEN side = 'from' THEN branch END) AS from_branch, count(*) FILTER (WHERE side = 'to') AS ends FROM asked_tags
) t
CROSS JOIN branches b
WHERE t.ends = 0 AND CASE
    WHEN $to IS NOT NULL THEN b.branch = $to
    WHEN $branch IS NOT NULL THEN b.branch = branch_for($branch, n.names)
    ELSE coalesce(b.branch = t.from_branch, b.is_trunk)
END;

CREATE TEMP TABLE release_range AS
WITH
-- A tag that no ingested branch has may be on a commit that only made the release, or be another branch's.
earlier AS (
    SELECT r.tag, r.reach, 2 AS rank, array_max(r.reach) AS place, r.released_at
    FROM release_end e JOIN releases r ON reaches(e.reach, array_max(r.reach))
    WHERE $from IS NULL AND (e.tag IS NULL OR (r.sha <> e.sha AND version_key(r.tag) < version_key(e.tag)))
        AND CASE WHEN e.is_primary THEN r.is_primary ELSE package_name(r.tag) = package_name(e.tag) END
        AND (e.is_prerelease OR NOT r.is_prerelease) AND (r.ordinal IS NOT NULL OR r.branch = e.branch)
    UNION ALL
    SELECT tag, reach, 1, 0, released_at FROM asked_tags WHERE side = 'from'
),
start AS (SELECT * FROM earlier ORDER BY rank, version_key(tag) DESC, place DESC, released_at DESC, tag LIMIT 1)
SELECT
    e.branch, e.tag AS to_tag, e.sha AS to_sha, e.reach, e.is_off_branches, s.tag AS from_tag, s.reach AS from_reach,
    reaches(e.reach, array_max(s.reach)) AS has_start, reaches(s.reach, array_max(e.reach)) AS is_in_start
FROM release_end e LEFT JOIN start s ON true;

CREATE TEMP TABLE refuse_range WITH (role = 'refusal') AS
WITH
latest AS (SELECT string_agg(tag, ', ') AS tags FROM (SELECT tag FROM releases ORDER BY released_at DESC, tag LIMIT 5)),
counts AS (
    SELECT (SELECT count(*) FROM asked_tags WHERE side = 'from') AS starts, (SELECT count(*) FROM release_end) AS ends
)
SELECT
    CASE
        WHEN ends = 0 AND $to IS NULL THEN concat(
            'no ingested branch matches "', coalesce($branch, 'the trunk'), '"; the lake has ',
            array_to_string(array_sort(n.names), ', '))
        ELSE concat(
            'the lake has no tag "', CASE WHEN ends = 0 THEN $to ELSE $from END, '"; ',
            coalesce('its latest are ' || l.tags || '. ', ''), 'If it is new, fetch it and ingest again')
    END AS message,
    'not_found' AS code
FROM counts CROSS JOIN latest l CROSS JOIN branch_names n WHERE ends = 0 OR (starts = 0 AND $from IS NOT NULL)
UNION ALL
SELECT concat(from_tag, ' is later than ', coalesce(to_tag, branch), '; swap --since and --tag'), 'bad_request'
FROM release_range WHERE is_in_start AND NOT has_start;

CREATE TEMP TABLE notes_range WITH (role = 'notes') AS
SELECT concat('No earlier release is in ', coalesce(to_tag, branch), ', so this is its whole history.') AS note
FROM release_range WHERE from_tag IS NULL
UNION ALL
SELECT concat(
    from_tag, ' is not in ', coalesce(to_tag, branch), ', so this lists all since they parted, even what was backported to it.')
FROM release_range WHERE NOT has_start;

CREATE TEMP TABLE skipped_commits WITH (role = 'skipped') AS
SELECT concat('the commits of ', to_tag, ' that no ingested branch has') AS leg, 'not_ingested' AS cause
FROM release_range WHERE is_off_branches;
