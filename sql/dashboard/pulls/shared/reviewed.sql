-- Who reviewed which pull request, within the period that was read. Bots' pull requests and backports are left out.
--
-- gives: reviewable (one row for each pull request that counts, with the start of that period)
-- gives: reviewed (one row for each of those and each of its reviewers)

-- include: dashboard/pulls/shared/extents.sql
reviewable AS (
    SELECT m.repo, m.pr_number, m.first_review_at, m.hours_to_first_review, e.since
    FROM extents e JOIN pr_metrics m ON m.repo = e.repo
    WHERE e.table_name = 'pr_reviewers' AND NOT m.is_bot AND NOT m.is_backport
),
reviewed AS (
    SELECT r.reviewer_login, r.reviewer, r.first_review_at, r.approvals
    FROM reviewable m JOIN pr_reviewers r ON r.repo = m.repo AND r.pr_number = m.pr_number
    WHERE coalesce(r.first_review_at >= m.since, true)
),
