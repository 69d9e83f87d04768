-- What the forge and the trackers say of each fix on each branch.

CREATE TEMP TABLE asked_changes AS SELECT merge_sha, pr_number, title, body, linked_issues FROM fixes;

-- include: shared/issues.sql
-- include: shared/closings.sql

-- A fix version names the branch that has it as its name or a tag, else the one with the longest
-- version that it extends. It is a plan, and no record, on an issue that is still open, and for a
-- change that came after the issue was closed or the version released.
CREATE TEMP TABLE fix_versions AS
WITH
written AS (
    SELECT c.merge_sha, i.state, i.closed_at, unnest(i.fix_versions) AS version FROM closings c JOIN issues i ON i.key = c.key WHERE NOT c.is_mention
    UNION ALL
    SELECT f.merge_sha, t.state, t.closed_at, unnest(t.fix_versions) FROM tracker_items t JOIN fixes f ON f.pr_number = t.number WHERE t.kind = 'pr'
),
-- One tracker often serves several products, so what precedes the numbers has to be this one's.
own_names AS (
    SELECT unnest(['', 'release', 'version', regexp_replace(repo, '^.*/', '')]) AS name FROM branches
    UNION SELECT branch FROM branches
    UNION SELECT tag FROM releases WHERE is_primary
),
versions AS (
    SELECT DISTINCT w.version, regexp_match(w.version, '[0-9]+(?:\.[0-9]+)*')[1] AS numbers
    FROM (SELECT DISTINCT regexp_replace(lower(name), '[^a-z]*v?[0-9].*', '') AS prefix FROM own_names) n
    JOIN written w ON regexp_replace(lower(w.version), '[^a-z]*v?[0-9].*', '') = n.prefix
),
candidates AS (
    SELECT v.version, b.branch, CASE WHEN b.branch = v.version THEN 1000 ELSE length(b.version) END AS fit, NULL AS released_at
    FROM versions v JOIN policies b ON b.branch = v.version OR starts_with(concat(v.numbers, '.'), b.version || '.')
    UNION ALL
    SELECT v.version, r.branch, 100, r.released_at
    FROM versions v JOIN releases r ON r.tag = v.version OR (r.is_primary AND r.version = v.numbers AND NOT r.is_prerelease)
    WHERE r.branch NOT IN (SELECT branch FROM policies WHERE is_trunk)
),
placed AS (SELECT version, first_value(branch ORDER BY fit DESC, branch) AS branch, min(released_at) AS released_at FROM candidates GROUP BY version)
SELECT w.merge_sha, p.branch,
    -- A day with no time means its start.
    bool_or(w.state <> 'open' AND coalesce(f.merged_at < least(w.closed_at + INTERVAL '1 day', p.released_at), true)) AS is_done
FROM placed p JOIN written w ON w.version = p.version JOIN fixes f ON f.merge_sha = w.merge_sha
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
    FROM tracker_items t JOIN policies b ON b.branch = t.base_branch OR b.version = t.base_branch
    WHERE t.is_backport_pr AND t.state = 'open' AND regexp_like(t.status, '(?i)^(open(ed)?|reopened|new|draft|in.(progress|review))$')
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
-- Git may already have what an older record calls open.
SELECT f.merge_sha, f.base_branch AS branch, max(f.number) AS number
FROM found f LEFT ANTI JOIN own_changes o ON o.branch = f.base_branch AND o.pr_number = f.number
GROUP BY f.merge_sha, f.base_branch;
