-- Finds the open pull requests that backport each fix. One does if it says so, has a commit with the same subject
-- and author date as one of the fix's, or names one of the fix's commits as cherry-picked. A backport bot's branch
-- is a hint of one.
--
-- needs: signals, policies, branch_names, $grace
-- gives: open_backports (one row for each fix and branch with an open backport, and the newest one's number if known)

CREATE TEMP TABLE open_backports AS
WITH
open_branch_prs AS (
    SELECT * FROM gh_items
    WHERE kind = 'pr' AND state = 'open' AND base_branch IN (SELECT branch FROM policies WHERE is_release OR parent_basis = 'upstream')
),
stated_originals AS (
    SELECT number, base_branch, upstream_pr_number AS upstream FROM gh_items WHERE kind = 'pr' AND state = 'open'
    UNION ALL
    SELECT number, base_branch, unnest(upstream_pr_numbers) FROM open_branch_prs
    UNION ALL
    SELECT t.number, branch_for(t.base_branch, n.names), t.upstream_pr_number
    FROM branch_names n CROSS JOIN tracker_items t
    WHERE t.is_backport_pr AND t.state = 'open'
        AND regexp_like(t.status, '(?i)^(open(ed)?|reopened|new|draft|in.(progress|review))$')
),
-- The cross join leaves this empty when no pull request is open.
original_commits AS (
    SELECT m.merge_sha, m.sha, m.subject, m.authored_at
    FROM (SELECT 1 FROM open_branch_prs LIMIT 1) CROSS JOIN signals f JOIN commits m ON m.merge_sha = f.merge_sha
),
matches AS (
    SELECT f.merge_sha, s.base_branch, s.number FROM stated_originals s JOIN signals f ON f.pr_number = s.upstream
    UNION ALL
    SELECT m.merge_sha, o.base_branch, o.number
    FROM (
        SELECT number, base_branch, unnest(commit_subjects) AS subject, unnest(commit_times) AS authored_at
        FROM open_branch_prs
    ) o
    JOIN original_commits m ON m.subject = o.subject AND m.authored_at = o.authored_at
    UNION ALL
    SELECT m.merge_sha, o.base_branch, o.number
    FROM (
        SELECT number, base_branch, unnest(string_to_array(
            regexp_replace(body, '(?s).*?cherry.picked from commit ([0-9a-f]{40})|.+', '\1 ', 'g'), ' ')) AS sha
        FROM open_branch_prs
    ) o
    JOIN original_commits m ON m.sha = o.sha
    UNION ALL
    -- Bots leave their branches behind, so one counts only while it is fresh and the forge knows nothing of it.
    SELECT f.merge_sha, o.base_branch, NULL
    FROM policies b JOIN other_branches o ON o.base_branch = b.branch AND o.tip_at >= b.as_of - $grace
    JOIN signals f ON f.pr_number = o.upstream_pr_number
    LEFT ANTI JOIN gh_items g ON g.head_branch = o.branch
)
-- A record may be out of date: a pull request that git shows as merged is not open.
SELECT m.merge_sha, m.base_branch AS branch, max(m.number) AS number
FROM matches m LEFT ANTI JOIN pr_history o ON o.branch = m.base_branch AND o.pr_number = m.number
GROUP BY m.merge_sha, m.base_branch;
