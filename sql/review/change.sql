-- The change that is asked about, with its files and hunks. It is a merged change; an open pull
-- request or a commit that only the clone has; or a diff or a list of paths.

CREATE TEMP TABLE merged AS
SELECT * FROM pr_history WHERE pr_number = $pr
UNION ALL
SELECT c.* FROM (SELECT DISTINCT merge_sha FROM commits WHERE length($commit) >= 7 AND starts_with(sha, lower($commit))) m
JOIN pr_history c ON c.merge_sha = m.merge_sha
ORDER BY ordinal LIMIT 1;

CREATE TEMP TABLE unmerged AS
WITH
proposed AS (
    SELECT number, title, base_branch, head_sha, files, is_files_cut FROM gh_items WHERE kind = 'pr' AND number = $pr
    UNION ALL
    SELECT NULL, NULL, NULL, $commit, $path, false WHERE $pr IS NULL
)
SELECT p.*, coalesce($diff, branch_diff(p.head_sha, b.tip_sha)) AS diff
FROM proposed p LEFT JOIN branches b ON CASE WHEN p.base_branch IS NULL THEN b.is_trunk ELSE b.branch = p.base_branch END
WHERE (SELECT count(*) FROM merged) = 0;

CREATE TEMP TABLE change AS
SELECT
    merge_sha, pr_number, coalesce($title, title) AS title, branch, merged_at,
    diff_read <> 'hunks' OR unread_files > 0 AS is_unread, false AS is_files_cut
FROM merged
UNION ALL
SELECT NULL, number, coalesce($title, title), base_branch, NULL, coalesce(regexp_like(diff, '(?m)^unread file$'), true), is_files_cut AND diff IS NULL FROM unmerged;

CREATE TEMP TABLE changed_hunks AS
WITH
given AS (SELECT unnest(hunks) AS h, unnest(range(cardinality(hunks))) AS place FROM (SELECT diff_hunks(diff) AS hunks FROM unmerged))
SELECT h.path, NULL AS status, h.hunk, false AS is_malformed, CAST(row_number() OVER (ORDER BY h.path, h.new_start) AS BIGINT) AS place
FROM merged m JOIN hunks h ON h.year = m.year AND h.merge_sha = m.merge_sha
UNION ALL
SELECT h['path'], h['status'], h['hunk'], h['is_malformed'], place FROM given;

CREATE TEMP TABLE changed_files AS
SELECT f.path, f.old_path, f.status, f.class, f.additions, f.deletions
FROM merged m JOIN file_changes f ON f.year = m.year AND f.merge_sha = m.merge_sha
UNION ALL
SELECT path, NULL, min(status), file_class(path), sum(regexp_count(hunk, '\n\+')), sum(regexp_count(hunk, '\n-'))
FROM changed_hunks WHERE status IS NOT NULL GROUP BY path
UNION ALL
SELECT DISTINCT path, NULL, NULL, file_class(path), NULL, NULL FROM (SELECT unnest(files) AS path FROM unmerged WHERE diff IS NULL);

CREATE TEMP TABLE refuse_change AS
SELECT concat('no pull request #', $pr, ' is in the lake; check the number, ingest again, or give --commit or --diff-file') AS message
FROM (SELECT count(*) AS changes FROM change) WHERE changes = 0
UNION ALL
SELECT concat('neither the lake nor its clone has a commit "', $commit, '"; check it, or give --diff-file')
FROM unmerged WHERE $commit IS NOT NULL AND diff IS NULL
UNION ALL
SELECT 'the diff names no file; give the output of `git diff` or `diff -u`'
FROM (SELECT count(*) AS files FROM changed_files) WHERE files = 0 AND coalesce(trim($diff), '') <> '';

-- The branch whose code the change is read against: its own if that is indexed, else the trunk.
CREATE TEMP TABLE tip AS
SELECT b.branch, b.reach, b.tip_sha, b.is_trunk
FROM change c JOIN branches b ON b.is_trunk OR b.branch = c.branch
LEFT JOIN (SELECT DISTINCT branch FROM file_stats) i ON i.branch = b.branch
ORDER BY i.branch IS NULL, b.is_trunk LIMIT 1;
