-- The merged pull requests that count as work: those that are neither a bot's nor a backport.
--
-- gives: merged (one row for each)

-- include: dashboard/pulls/shared/extents.sql
merged AS (
    SELECT
        m.repo, m.author, m.merged_at, CAST(m.additions + m.deletions AS DOUBLE) AS lines,
        -- Git alone seldom gives a login, so a name takes the one that it has in another pull request.
        coalesce(m.author_login, min(m.author_login) OVER (PARTITION BY m.author), m.author) AS person,
        -- Of those from before the period that was read, GitHub gave only the few that changed later: no fair sample.
        CASE WHEN coalesce(m.merged_at >= e.since, true) THEN m.lead_hours END AS lead_hours,
        m.draft_hours IS NOT NULL AND coalesce(m.merged_at >= e.since, true) AS has_parts,
        m.draft_hours, m.waiting_hours, m.review_hours, m.approved_hours, m.is_merged_without_approval
    FROM extents e JOIN pr_metrics m ON m.repo = e.repo
    WHERE e.table_name = 'gh_items' AND m.state = 'merged' AND NOT m.is_bot AND NOT m.is_backport
),
