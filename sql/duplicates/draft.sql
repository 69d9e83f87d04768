-- The pull request to check. The arguments come first, and its record or its commits fill in the rest.
--
-- needs: $branch, $commit, $diff, $has_mirror, $issues, $path, $pr, $symbol, $title
-- gives: draft (one row: the title, symbols and paths)
-- gives: draft_record (the lake's record of `$pr`, or no row)
-- gives: tip (the branch that the draft targets, or no row)
-- gives: draft_branch (one row: the diff and the commits, each null if unknown)
-- gives: draft_commits (one row for each commit of the draft)
-- gives: draft_hunks (one row for each hunk of the draft)
-- gives: draft_issues (one row for each key of an issue that the draft closes)

-- A merged change is preferred to GitHub's record, and that to a tracker's.
CREATE TEMP TABLE draft_record AS
SELECT
    merge_sha, year, title, branch, NULL AS head_sha, files, CAST(linked_issues AS VARCHAR[]) AS linked_issues,
    false AS is_files_cut
FROM pr_history WHERE pr_number = $pr
UNION ALL
SELECT NULL, NULL, title, base_branch, head_sha, files, CAST(linked_issues AS VARCHAR[]), is_files_cut
FROM gh_items WHERE kind = 'pr' AND number = $pr
UNION ALL
SELECT NULL, NULL, title, base_branch, NULL, files, fixes, false FROM tracker_items WHERE kind = 'pr' AND number = $pr
ORDER BY merge_sha NULLS LAST, head_sha NULLS LAST LIMIT 1;

-- Unlike shared/tip.sql, the default is the base of the pull request. If the lake lacks that, the trunk stands in.
CREATE TEMP TABLE tip AS
SELECT b.branch, b.version, b.reach, b.tip_sha, b.tip_at, b.as_of, b.is_trunk
FROM branches b CROSS JOIN (SELECT coalesce($branch, max(branch)) AS name FROM draft_record) a
CROSS JOIN (SELECT array_agg(branch) AS names FROM branches)
WHERE b.branch = branch_for(a.name, names) OR (b.is_trunk AND $branch IS NULL)
ORDER BY b.branch = a.name DESC, b.is_trunk LIMIT 1;

CREATE TEMP TABLE draft_branch AS
SELECT
    coalesce($diff, branch_diff(coalesce($commit, p.head_sha), t.tip_sha)) AS diff,
    branch_commits(coalesce($commit, p.head_sha), t.tip_sha) AS commits
FROM (SELECT 1) LEFT JOIN tip t ON true LEFT JOIN draft_record p ON true;

CREATE TEMP TABLE draft_commits AS
SELECT c['sha'] AS sha, c['message'] AS message, age
FROM (SELECT unnest(commits) AS c, unnest(range(cardinality(commits))) AS age FROM draft_branch);

CREATE TEMP TABLE draft_hunks AS
SELECT h['path'] AS path, h['hunk'] AS hunk FROM (SELECT unnest(diff_hunks(diff)) AS h FROM draft_branch)
UNION ALL
SELECT h.path, h.hunk FROM draft_record p JOIN hunks h ON h.year = p.year AND h.merge_sha = p.merge_sha
WHERE $diff IS NULL AND $commit IS NULL;

-- With the values in a stage, the next one keeps its plan from one question to the next.
CREATE TEMP TABLE typed_draft AS SELECT $title AS title, $symbol AS symbols, $path AS paths;

-- With no other title, the subject of the first commit is used, as GitHub would.
CREATE TEMP TABLE draft AS
WITH
messages AS (
    SELECT first_value(split_part(message, chr(10), 1) ORDER BY age DESC) AS subject, string_agg(message, ' ') AS text
    FROM draft_commits
),
all_paths AS (
    SELECT array_agg(DISTINCT path) AS paths
    FROM (
        SELECT unnest(paths) AS path FROM typed_draft
        UNION ALL SELECT path FROM draft_hunks
        UNION ALL SELECT unnest(files) FROM draft_record
    )
    WHERE path <> ''
)
SELECT
    coalesce(a.title, p.title, m.subject) AS title, a.symbols, f.paths, m.text, p.linked_issues, $pr AS pr_number,
    coalesce(
        $branch IS NULL AND p.branch <> t.branch AND ltrim(p.branch, 'v') <> coalesce(t.version, ''), false
    ) AS is_for_other_branch
FROM typed_draft a CROSS JOIN messages m CROSS JOIN all_paths f LEFT JOIN draft_record p ON true LEFT JOIN tip t ON true;

CREATE TEMP TABLE draft_issues AS
WITH
stated_keys AS (SELECT unnest(closed_issues(concat_ws(' ', title, text))) AS key FROM draft),
tracker_keys AS (SELECT key FROM tracker_items UNION ALL SELECT unnest(fixes) FROM tracker_items),
all_keys AS (
    SELECT unnest($issues) AS key
    UNION ALL
    SELECT upper(unnest(linked_issues)) FROM draft
    UNION ALL
    SELECT key FROM stated_keys WHERE strpos(key, '-') = 0
    UNION ALL
    -- A key counts only if a tracker has its project, so that "Fix UTF-8 decoding" closes no issue UTF-8.
    SELECT s.key FROM stated_keys s
    LEFT SEMI JOIN tracker_keys t ON split_part(upper(t.key), '-', 1) = split_part(s.key, '-', 1)
)
SELECT DISTINCT key FROM all_keys WHERE key <> '';

-- The first fault that holds is reported.
CREATE TEMP TABLE refuse_draft WITH (role = 'refusal') AS
SELECT
    CASE fault
        WHEN 'unknown_branch'
            THEN concat('no ingested branch matches "', $branch, '"; `SELECT branch FROM branches` lists them')
        WHEN 'no_clone' THEN 'the clone cannot be read, so neither can its commits; give --diff-file and --title'
        WHEN 'unknown_commit'
            THEN concat('the clone has no branch or commit "', $commit, '"; check it, or give --diff-file')
        WHEN 'not_a_diff' THEN 'the diff names no file; give the output of `git diff` or `diff -u`'
        WHEN 'unknown_pr' THEN concat(
            'no pull request #', $pr, ' is in the lake; ingest again, or add --title, --commit or --diff-file'
        )
    END AS message,
    CASE WHEN fault IN ('no_clone', 'not_a_diff') THEN 'bad_request' ELSE 'not_found' END AS code
FROM (
    SELECT
        CASE
            WHEN $branch IS NOT NULL AND t.branch IS NULL THEN 'unknown_branch'
            WHEN $commit IS NOT NULL AND NOT $has_mirror THEN 'no_clone'
            WHEN $commit IS NOT NULL AND b.diff IS NULL THEN 'unknown_commit'
            WHEN trim($diff) <> '' AND hunks = 0 THEN 'not_a_diff'
            WHEN d.title IS NULL AND d.paths IS NULL AND cardinality($issues) = 0 THEN 'unknown_pr'
        END AS fault
    FROM draft d
    CROSS JOIN draft_branch b
    CROSS JOIN (SELECT count(*) AS hunks FROM draft_hunks)
    LEFT JOIN tip t ON true
)
WHERE fault IS NOT NULL;
