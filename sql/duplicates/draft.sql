-- The pull request that is checked: what the arguments say, then what its record or its commits do.

CREATE TEMP TABLE own_pull AS
SELECT merge_sha, year, title, branch, NULL AS head_sha, files, CAST(linked_issues AS VARCHAR[]) AS linked_issues, false AS is_files_cut FROM pr_history WHERE pr_number = $pr
UNION ALL
SELECT NULL, NULL, title, base_branch, head_sha, files, CAST(linked_issues AS VARCHAR[]), is_files_cut FROM gh_items WHERE kind = 'pr' AND number = $pr
UNION ALL
SELECT NULL, NULL, title, base_branch, NULL, files, fixes, false FROM tracker_items WHERE kind = 'pr' AND number = $pr
ORDER BY merge_sha NULLS LAST, head_sha NULLS LAST LIMIT 1;

CREATE TEMP TABLE tip AS
SELECT b.branch, b.version, b.reach, b.tip_sha, b.tip_at, b.as_of, b.is_trunk
FROM branches b CROSS JOIN (SELECT coalesce($branch, max(branch)) AS name FROM own_pull) a
WHERE b.branch = a.name OR b.version = ltrim(a.name, 'v') OR (b.is_trunk AND $branch IS NULL)
ORDER BY b.branch = a.name DESC, b.is_trunk LIMIT 1;

CREATE TEMP TABLE own_branch AS
SELECT
    coalesce($diff, branch_diff(coalesce($commit, p.head_sha), t.tip_sha)) AS diff,
    branch_commits(coalesce($commit, p.head_sha), t.tip_sha) AS commits
FROM (SELECT 1) LEFT JOIN tip t ON true LEFT JOIN own_pull p ON true;

CREATE TEMP TABLE own_commits AS
SELECT c['sha'] AS sha, c['message'] AS message, age
FROM (SELECT unnest(commits) AS c, unnest(range(cardinality(commits))) AS age FROM own_branch);

CREATE TEMP TABLE draft_hunks AS
SELECT h['path'] AS path, h['hunk'] AS hunk FROM (SELECT unnest(diff_hunks(diff)) AS h FROM own_branch)
UNION ALL
SELECT h.path, h.hunk FROM own_pull p JOIN hunks h ON h.year = p.year AND h.merge_sha = p.merge_sha WHERE $diff IS NULL AND $commit IS NULL;

-- A forge titles a pull request after its first commit.
CREATE TEMP TABLE draft AS
WITH
messages AS (SELECT first_value(split_part(message, chr(10), 1) ORDER BY age DESC) AS subject, string_agg(message, ' ') AS text FROM own_commits),
paths AS (
    SELECT array_agg(DISTINCT path) AS paths
    FROM (SELECT unnest($path) AS path UNION ALL SELECT path FROM draft_hunks UNION ALL SELECT unnest(files) FROM own_pull) WHERE path <> ''
)
SELECT coalesce($title, p.title, m.subject) AS title, $symbol AS symbols, paths, m.text, p.linked_issues, $pr AS pr_number,
    coalesce($branch IS NULL AND p.branch <> t.branch AND ltrim(p.branch, 'v') <> coalesce(t.version, ''), false) AS is_for_other_branch
FROM messages m CROSS JOIN paths LEFT JOIN own_pull p ON true LEFT JOIN tip t ON true;

CREATE TEMP TABLE draft_issues AS
WITH
stated AS (SELECT unnest(closed_issues(concat_ws(' ', title, text))) AS key FROM draft),
tracked AS (SELECT key FROM tracker_items UNION ALL SELECT unnest(fixes) FROM tracker_items),
keys AS (
    SELECT unnest($issues) AS key
    UNION ALL
    SELECT upper(unnest(linked_issues)) FROM draft
    UNION ALL
    SELECT key FROM stated WHERE strpos(key, '-') = 0
    UNION ALL
    -- In "Fix UTF-8 decoding", no tracker has such a project.
    SELECT s.key FROM stated s LEFT SEMI JOIN tracked t ON split_part(upper(t.key), '-', 1) = split_part(s.key, '-', 1)
)
SELECT DISTINCT key FROM keys WHERE key <> '';

CREATE TEMP TABLE refuse_draft AS
SELECT message FROM (
    SELECT
        CASE
            WHEN $branch IS NOT NULL AND t.branch IS NULL THEN concat('no ingested branch matches "', $branch, '"; `SELECT branch FROM branches` lists them')
            WHEN $commit IS NOT NULL AND NOT $has_mirror THEN 'the clone cannot be read, so neither can its commits; give --diff-file and --title'
            WHEN $commit IS NOT NULL AND b.diff IS NULL THEN concat('the clone has no branch or commit "', $commit, '"; check it, or give --diff-file')
            WHEN trim($diff) <> '' AND hunks = 0 THEN 'the diff names no file; give the output of `git diff` or `diff -u`'
            WHEN d.title IS NULL AND d.paths IS NULL AND cardinality($issues) = 0
                THEN concat('no pull request #', $pr, ' is in the lake; ingest again, or add --title, --commit or --diff-file')
        END AS message
    FROM draft d CROSS JOIN own_branch b CROSS JOIN (SELECT count(*) AS hunks FROM draft_hunks) LEFT JOIN tip t ON true
)
WHERE message IS NOT NULL;
