-- Adds the pull requests up by week and branch.
--
-- needs: pull_facts, $has_pulls, $read_since
-- gives: new_weekly_metrics (the rows of `weekly_metrics`)

CREATE TEMP TABLE new_weekly_metrics WITH (role = 'stored') AS
WITH
events AS (
    SELECT
        base_branch, is_trunk, is_backport, is_bot, NOT (is_bot OR is_backport) AS is_counted, is_review_read,
        coalesce(author_login, author) AS person, lead_hours, hours_to_first_review, is_merged_without_approval,
        CAST(additions + deletions AS DOUBLE) AS lines,
        unnest(['opened', 'reviewed', state]) AS kind, unnest([opened_at, first_review_at, coalesce(merged_at, closed_at)]) AS at
    FROM pull_facts
),
weeks AS (
    SELECT
        date_trunc('week', at) AS start, base_branch, bool_or(is_trunk) AS is_trunk,
        count(*) FILTER (WHERE is_counted AND kind = 'opened') AS opened,
        count(*) FILTER (WHERE is_counted AND kind = 'merged') AS merged,
        count(*) FILTER (WHERE is_counted AND kind = 'closed') AS closed_unmerged,
        count(*) FILTER (WHERE is_counted AND kind = 'reviewed') AS first_reviewed,
        count(*) FILTER (WHERE is_counted AND kind = 'merged' AND is_merged_without_approval) AS unapproved,
        count(*) FILTER (WHERE is_counted AND kind = 'merged' AND is_review_read) AS with_reviews,
        count(*) FILTER (WHERE is_counted AND kind = 'merged' AND lead_hours IS NOT NULL) AS with_lead_time,
        count(*) FILTER (WHERE is_counted AND kind = 'merged' AND lines IS NOT NULL) AS with_lines,
        count(DISTINCT CASE WHEN is_counted AND kind = 'merged' THEN person END) AS authors,
        median(CASE WHEN is_counted AND kind = 'reviewed' THEN hours_to_first_review END) AS hours_to_first_review,
        median(CASE WHEN is_counted AND kind = 'merged' THEN lead_hours END) AS lead_hours,
        median(CASE WHEN is_counted AND kind = 'merged' THEN lines END) AS lines,
        count(*) FILTER (WHERE is_backport AND kind = 'merged') AS backports_merged,
        count(*) FILTER (WHERE is_bot AND NOT is_backport AND kind = 'merged') AS merged_by_bot_authors
    FROM events WHERE at IS NOT NULL AND kind <> 'open' GROUP BY 1, 2
),
-- A pull request whose reviews are unread may have got its first in any week while it was open.
unread AS (
    SELECT max(coalesce(closed_at, TIMESTAMP '2200-01-01T00:00:00Z')) AS until
    FROM pull_facts WHERE opened_at IS NOT NULL AND NOT is_review_read
),
judged AS (
    SELECT w.*, $has_pulls AND coalesce(w.start >= $read_since, true) AS is_listed, coalesce(w.start > u.until, true) AS is_reviewed
    FROM unread u CROSS JOIN weeks w
)
SELECT
    CAST(start AS DATE) AS week, base_branch, is_trunk, CASE WHEN is_listed THEN opened END AS opened, merged,
    CASE WHEN is_listed THEN closed_unmerged END AS closed_unmerged,
    CASE WHEN is_listed AND with_reviews = merged THEN unapproved END AS merged_without_approval, authors,
    CASE WHEN is_listed AND is_reviewed THEN first_reviewed END AS first_reviewed,
    CASE WHEN is_listed AND is_reviewed THEN hours_to_first_review END AS median_hours_to_first_review,
    CASE WHEN with_lead_time = merged THEN lead_hours END AS median_lead_hours,
    CASE WHEN with_lines = merged THEN lines END AS median_lines, backports_merged, merged_by_bot_authors
FROM judged;
