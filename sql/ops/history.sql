-- The changes that last touched a path, across renames, or the given pull requests.
--
-- needs: asked_path, file_touches, mainline, tip, $path, $pr
-- gives: touches (one row for each change that could be listed)
-- gives: skipped (one row for each part of the history that could not be read)

-- include: shared/tip.sql
-- include: history/file.sql
-- include: history/newest.sql

-- `$path` may be a file or a folder.
CREATE TEMP TABLE touches AS
WITH
folder_touches AS (
    SELECT merge_sha, sum(additions) AS additions, sum(deletions) AS deletions
    FROM file_changes WHERE $path IS NOT NULL AND starts_with(path, (SELECT concat(path, '/') FROM asked_path))
    GROUP BY merge_sha
)
SELECT merge_sha, path, status, additions, deletions FROM file_touches
UNION ALL
SELECT f.merge_sha, a.path, 'modified', f.additions, f.deletions
FROM asked_path a CROSS JOIN folder_touches f JOIN mainline l ON l.merge_sha = f.merge_sha
UNION ALL
SELECT merge_sha, NULL, NULL, additions, deletions FROM pr_history WHERE cardinality($pr) > 0 AND array_has($pr, pr_number);

CREATE TEMP TABLE refuse_unknown WITH (role = 'refusal') AS
SELECT
    concat('no merged pull request #', a.number, ' is in the lake; check the number, or ingest again') AS message,
    'not_found' AS code
FROM (SELECT unnest($pr) AS number) a LEFT ANTI JOIN pr_history c ON c.pr_number = a.number
WHERE cardinality($pr) > 0;

CREATE TEMP TABLE skipped WITH (role = 'skipped') AS
SELECT DISTINCT 'older_changes' AS leg, 'diff_unread' AS cause
FROM mainline WHERE diff_read = 'none' AND $path IS NOT NULL
UNION ALL
SELECT 'older_changes', 'trunk_not_readable'
FROM (SELECT count(*) AS trunks FROM branches WHERE is_trunk) WHERE trunks = 0;

CREATE TEMP TABLE notes WITH (role = 'notes') AS
SELECT
    concat('No change on ', branch, ' touched "', path, '". Paths are relative to the root of the repository.') AS note
FROM tip CROSS JOIN asked_path WHERE $path IS NOT NULL AND (SELECT count(*) FROM touches) = 0;

-- include: history/rows.sql
