-- The changes that last touched a path, across renames, or the given pull requests.

CREATE TEMP TABLE tip AS
SELECT branch, reach FROM branches
WHERE CASE WHEN $branch IS NULL THEN is_trunk ELSE branch = $branch OR version = ltrim($branch, 'v') END
ORDER BY branch = $branch DESC LIMIT 1;

CREATE TEMP TABLE refuse_branch AS
SELECT concat('no ingested branch matches "', $branch, '"; the lake has ', known) AS message
FROM (SELECT count(*) AS matches FROM tip)
CROSS JOIN (SELECT string_agg(branch, ', ' ORDER BY branch) AS known FROM branches)
WHERE matches = 0;

-- The branch's own first-parent line, and the trunk's up to where the branch last took it in.
CREATE TEMP TABLE line AS
SELECT c.merge_sha, c.ordinal, c.diff_read
FROM tip t JOIN pr_history c ON reaches(t.reach, c.ordinal)
JOIN branches b ON b.branch = c.branch
WHERE $path IS NOT NULL AND (b.is_trunk OR t.branch NOT IN (SELECT branch FROM branches WHERE is_trunk));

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

CREATE TEMP TABLE touches AS
WITH
of_file AS (
    SELECT f.merge_sha, f.path, f.status, f.additions, f.deletions, n.since, n.until
    FROM names n JOIN file_changes f ON f.path = n.path
    UNION ALL
    SELECT merge_sha, $path, 'modified', sum(additions), sum(deletions), -1, 9223372036854775807
    FROM file_changes WHERE starts_with(path, concat($path, '/')) GROUP BY merge_sha
)
SELECT f.merge_sha, f.path, f.status, f.additions, f.deletions
FROM of_file f JOIN line l ON l.merge_sha = f.merge_sha AND l.ordinal >= f.since AND l.ordinal < f.until
UNION ALL
SELECT merge_sha, NULL, NULL, additions, deletions FROM pr_history WHERE array_has($pr, pr_number);

CREATE TEMP TABLE refuse_unknown AS
SELECT concat('no merged pull request #', a.number, ' is in the lake; check the number, or ingest again') AS message
FROM (SELECT unnest($pr) AS number) a LEFT ANTI JOIN pr_history c ON c.pr_number = a.number;

CREATE TEMP TABLE skipped AS
SELECT DISTINCT 'older_changes' AS leg, 'diff_unread' AS cause FROM line WHERE diff_read = 'none';

CREATE TEMP TABLE epistemic AS SELECT 'lower_bound' AS epistemic FROM skipped;

CREATE TEMP TABLE notes AS
SELECT concat('No change on ', branch, ' touched "', $path, '". Paths are relative to the root of the repository.') AS note
FROM tip WHERE $path IS NOT NULL AND (SELECT count(*) FROM touches) = 0;

SELECT
    c.pr_number, c.merge_sha, c.merged_at, c.title, c.author, c.labels, c.linked_issues, c.branch, c.first_release,
    t.path, t.status, t.additions, t.deletions
FROM touches t JOIN pr_history c ON c.merge_sha = t.merge_sha
ORDER BY c.ordinal DESC
LIMIT $limit;
