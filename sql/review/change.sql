-- The change that the caller asks about, with its files and hunks.
--
-- It is a merged change; an open pull request or a commit that only the clone has; or a diff or a list of paths.
--
-- needs: $commit, $diff, $path, $pr, $sha_prefix_length, $title, $unread_file_pattern
-- gives: change (one row, or none if the pull request is unknown)
-- gives: changed_hunks (one row for each hunk, with its `position` in the diff)
-- gives: changed_files (one row for each file)
-- gives: tip (the branch whose code the change is read against, or no row)

-- include: shared/constants/sha_prefix.sql
-- include: shared/constants/unread_file.sql

CREATE TEMP TABLE merged_change AS
SELECT * FROM pr_history WHERE pr_number = $pr
UNION ALL
SELECT c.*
FROM (
    SELECT DISTINCT merge_sha FROM commits
    WHERE length($commit) >= $sha_prefix_length AND starts_with(sha, lower($commit))
) m
JOIN pr_history c ON c.merge_sha = m.merge_sha
ORDER BY ordinal LIMIT 1;

CREATE TEMP TABLE unmerged_change AS
WITH
proposed AS (
    SELECT number, title, base_branch, head_sha, files, is_files_cut FROM gh_items WHERE kind = 'pr' AND number = $pr
    UNION ALL
    SELECT NULL, NULL, NULL, $commit, $path, false WHERE $pr IS NULL
)
SELECT p.*, coalesce($diff, branch_diff(p.head_sha, b.tip_sha)) AS diff
FROM proposed p LEFT JOIN branches b ON CASE WHEN p.base_branch IS NULL THEN b.is_trunk ELSE b.branch = p.base_branch END
WHERE (SELECT count(*) FROM merged_change) = 0;

-- `is_unread`: some of its hunks are unknown. `is_files_cut`: GitHub's list of its files may be incomplete.
CREATE TEMP TABLE change AS
SELECT
    merge_sha, pr_number, coalesce($title, title) AS title, branch, merged_at,
    diff_read <> 'hunks' OR unread_files > 0 AS is_unread, false AS is_files_cut
FROM merged_change
UNION ALL
SELECT
    NULL, number, coalesce($title, title), base_branch, NULL,
    coalesce(regexp_like(diff, $unread_file_pattern), true), is_files_cut AND diff IS NULL
FROM unmerged_change;

CREATE TEMP TABLE changed_hunks AS
WITH
unmerged_hunks AS (
    SELECT unnest(hunks) AS h, unnest(range(cardinality(hunks))) AS position
    FROM (SELECT diff_hunks(diff) AS hunks FROM unmerged_change)
)
SELECT
    h.path, NULL AS status, h.hunk, false AS is_malformed,
    CAST(row_number() OVER (ORDER BY h.path, h.new_start) AS BIGINT) AS position
FROM merged_change m JOIN hunks h ON h.year = m.year AND h.merge_sha = m.merge_sha
UNION ALL
SELECT h['path'], h['status'], h['hunk'], h['is_malformed'], position FROM unmerged_hunks;

CREATE TEMP TABLE changed_files AS
SELECT f.path, f.old_path, f.status, f.class, f.additions, f.deletions
FROM merged_change m JOIN file_changes f ON f.year = m.year AND f.merge_sha = m.merge_sha
UNION ALL
-- Only the hunks of an unmerged change have a status.
SELECT path, NULL, min(status), file_class(path), sum(regexp_count(hunk, '\n\+')), sum(regexp_count(hunk, '\n-'))
FROM changed_hunks WHERE status IS NOT NULL GROUP BY path
UNION ALL
SELECT DISTINCT path, NULL, NULL, file_class(path), NULL, NULL
FROM (SELECT unnest(files) AS path FROM unmerged_change WHERE diff IS NULL);

CREATE TEMP TABLE refuse_change WITH (role = 'refusal') AS
SELECT
    concat(
        'no pull request #', $pr, ' is in the lake; check the number, ingest again, or give --commit or --diff-file'
    ) AS message,
    'not_found' AS code
FROM (SELECT count(*) AS changes FROM change) WHERE changes = 0
UNION ALL
SELECT
    concat('neither the lake nor its clone has a commit "', $commit, '"; check it, or give --diff-file'), 'not_found'
FROM unmerged_change WHERE $commit IS NOT NULL AND diff IS NULL
UNION ALL
SELECT 'the diff names no file; give the output of `git diff` or `diff -u`', 'bad_request'
FROM (SELECT count(*) AS files FROM changed_files) WHERE files = 0 AND coalesce(trim($diff), '') <> '';

-- The change's own branch if that is indexed, else the trunk.
CREATE TEMP TABLE tip AS
SELECT b.branch, b.reach, b.tip_sha, b.is_trunk
FROM change c JOIN branches b ON b.is_trunk OR b.branch = c.branch
LEFT JOIN (SELECT DISTINCT branch FROM file_stats) i ON i.branch = b.branch
ORDER BY i.branch IS NULL, b.is_trunk LIMIT 1;
