-- The changes of `mainline` that touched the file `$path`, under any name that it has had.
--
-- needs: mainline, $path
-- gives: asked_path (one row; the stages that read it keep their plans from one path to the next)
-- gives: file_touches (one row for each change that touched the file)

-- The largest BIGINT. It ends the period of the file's present name.
SET after_every_ordinal = 9223372036854775807;

CREATE TEMP TABLE asked_path AS SELECT CAST($path AS VARCHAR) AS path;

CREATE TEMP TABLE renames AS
SELECT f.path, f.old_path, l.ordinal, lead(l.ordinal) OVER (PARTITION BY f.path ORDER BY l.ordinal) AS next_ordinal
FROM (SELECT merge_sha, path, old_path FROM file_changes WHERE old_path IS NOT NULL) f
JOIN mainline l ON l.merge_sha = f.merge_sha;

-- Each name that the file has had, and the ordinals between which it had it.
CREATE TEMP TABLE file_names AS
WITH RECURSIVE
earlier_names AS (
    SELECT path, $after_every_ordinal AS until FROM asked_path
    UNION ALL
    SELECT CAST(s.old_path AS VARCHAR), s.ordinal
    FROM earlier_names e
    JOIN renames s ON s.path = e.path AND s.ordinal < e.until AND coalesce(s.next_ordinal >= e.until, true)
)
SELECT e.path, e.until, coalesce(max(r.ordinal), -1) AS since
FROM earlier_names e LEFT JOIN renames r ON r.path = e.path AND r.ordinal < e.until
GROUP BY e.path, e.until;

CREATE TEMP TABLE file_touches AS
SELECT f.merge_sha, l.ordinal, f.path, f.status, f.additions, f.deletions, f.blob_id
FROM file_names n JOIN file_changes f ON f.path = n.path
JOIN mainline l ON l.merge_sha = f.merge_sha AND l.ordinal >= n.since AND l.ordinal < n.until;
