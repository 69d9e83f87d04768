-- What the forge and the trackers say of each fix on each branch.

CREATE TEMP TABLE asked_changes AS SELECT merge_sha, pr_number, title, body, linked_issues FROM fixes;

-- include: shared/issues.sql
-- include: shared/closings.sql

-- A fix version names the branch that has it as its name or a tag, else the one with the longest
-- version that it extends. On an issue that is still open it is a plan, and no record.
CREATE TEMP TABLE fix_versions AS
WITH
written AS (SELECT c.merge_sha, i.state, unnest(i.fix_versions) AS version FROM closings c JOIN issues i ON i.key = c.key WHERE NOT c.is_mention),
versions AS (SELECT DISTINCT version, regexp_match(version, '[0-9]+(?:\.[0-9]+)*')[1] AS numbers FROM written),
candidates AS (
    SELECT v.version, b.branch, CASE WHEN b.branch = v.version THEN 1000 ELSE length(b.version) END AS fit
    FROM versions v JOIN policies b ON b.branch = v.version OR starts_with(concat(v.numbers, '.'), b.version || '.')
    UNION ALL
    SELECT v.version, r.branch, 100 FROM versions v JOIN releases r ON r.tag = v.version OR (r.is_primary AND r.version = v.numbers AND NOT r.is_prerelease)
    WHERE r.branch NOT IN (SELECT branch FROM policies WHERE is_trunk)
),
placed AS (SELECT version, first_value(branch ORDER BY fit DESC, branch) AS branch FROM candidates GROUP BY version)
SELECT w.merge_sha, p.branch, bool_or(w.state <> 'open') AS is_done
FROM placed p JOIN written w ON w.version = p.version
GROUP BY w.merge_sha, p.branch;

-- An open pull request backports a fix if it says so, names one of its commits as picked, or has
-- a commit with the same subject and author date.
CREATE TEMP TABLE open_backports AS
WITH
open AS (
    SELECT * FROM gh_items WHERE kind = 'pr' AND state = 'open' AND base_branch IN (SELECT branch FROM policies WHERE NOT is_trunk)
),
stated AS (
    SELECT number, base_branch, upstream_pr_number AS upstream FROM gh_items WHERE kind = 'pr' AND state = 'open'
    UNION ALL
    SELECT number, base_branch, unnest(upstream_pr_numbers) FROM open
    UNION ALL
    SELECT t.number, b.branch, t.upstream_pr_number
    FROM tracker_items t JOIN policies b ON b.branch = t.base_branch OR b.version = t.base_branch WHERE t.is_backport_pr AND t.state = 'open'
),
own_commits AS (SELECT m.merge_sha, m.sha, m.subject, m.authored_at FROM (SELECT 1 FROM open LIMIT 1) CROSS JOIN fixes f JOIN commits m ON m.merge_sha = f.merge_sha),
found AS (
    SELECT f.merge_sha, s.base_branch, s.number FROM stated s JOIN fixes f ON f.pr_number = s.upstream
    UNION ALL
    SELECT m.merge_sha, o.base_branch, o.number
    FROM (SELECT number, base_branch, unnest(commit_subjects) AS subject, unnest(commit_times) AS authored_at FROM open) o
    JOIN own_commits m ON m.subject = o.subject AND m.authored_at = o.authored_at
    UNION ALL
    SELECT m.merge_sha, o.base_branch, o.number
    FROM (SELECT number, base_branch, unnest(string_to_array(regexp_replace(body, '(?s).*?cherry.picked from commit ([0-9a-f]{40})|.+', '\1 ', 'g'), ' ')) AS sha FROM open) o
    JOIN own_commits m ON m.sha = o.sha
)
SELECT merge_sha, base_branch AS branch, max(number) AS number FROM found GROUP BY merge_sha, base_branch;
