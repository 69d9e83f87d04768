-- What each change of `line` did to the file `$path`, under each name that it has had.
CREATE TEMP TABLE renames AS
SELECT f.path, f.old_path, l.ordinal
FROM (SELECT merge_sha, path, old_path FROM file_changes WHERE old_path IS NOT NULL) f
JOIN line l ON l.merge_sha = f.merge_sha;

-- Each name that the file has had, and the ordinals between which it had it.
CREATE TEMP TABLE names AS
WITH RECURSIVE
spans AS (
    SELECT path, old_path, ordinal, lead(ordinal) OVER (PARTITION BY path ORDER BY ordinal) AS next_ordinal FROM renames
),
earlier AS (
    SELECT CAST($path AS VARCHAR) AS path, 9223372036854775807 AS until
    UNION ALL
    SELECT CAST(s.old_path AS VARCHAR), s.ordinal
    FROM earlier e JOIN spans s ON s.path = e.path AND s.ordinal < e.until AND coalesce(s.next_ordinal >= e.until, true)
)
SELECT e.path, e.until, coalesce(max(r.ordinal), -1) AS since
FROM earlier e LEFT JOIN renames r ON r.path = e.path AND r.ordinal < e.until
GROUP BY e.path, e.until;

CREATE TEMP TABLE file_touches AS
SELECT f.merge_sha, l.ordinal, f.path, f.status, f.additions, f.deletions, f.blob_id
FROM names n JOIN file_changes f ON f.path = n.path
JOIN line l ON l.merge_sha = f.merge_sha AND l.ordinal >= n.since AND l.ordinal < n.until;
