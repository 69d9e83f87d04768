-- Works out the metrics of each pull request, from GitHub's record of it and from its change in git.
--
-- needs: new_people, $read_since, $is_inline_read, $no_texts
-- gives: pull_facts (the rows of `pr_metrics`)
-- gives: new_pr_reviewers (the rows of `pr_reviewers`)

-- What people other than the author wrote. Two deleted accounts are taken for two people.
CREATE TEMP TABLE responses AS
SELECT r.*, r.state = 'approved' AND coalesce(r.at <= i.merged_at, true) AS is_approval
FROM (SELECT number, author, merged_at FROM gh_items WHERE kind = 'pr') i JOIN (
    SELECT pr_number, author, is_bot, 'review' AS kind, state, commit_sha, submitted_at AS at FROM gh_reviews
    UNION ALL
    SELECT pr_number, author, is_bot, 'inline' AS kind, NULL AS state, NULL AS commit_sha, created_at AS at FROM pr_reviews
    UNION ALL
    SELECT pr_number, author, is_bot, 'comment' AS kind, NULL AS state, NULL AS commit_sha, created_at AS at FROM gh_comments
) r ON r.pr_number = i.number
WHERE NOT coalesce(r.is_bot OR is_bot_name(r.author) OR r.author = i.author, false);

CREATE TEMP TABLE login_people AS
SELECT login, first_value(name ORDER BY name = login, login_basis <> 'github', email) AS name, max(team) AS team
FROM new_people WHERE login IS NOT NULL GROUP BY login;

-- A change is a pull request's if the ingest joined them. Its bare number counts only where GitHub has no such row.
CREATE TEMP TABLE pull_records AS
WITH
changes AS (
    SELECT c.* EXCLUDE (body, labels, files), cardinality(c.files) AS file_count
    FROM (SELECT number FROM gh_items) i RIGHT JOIN pr_history c ON c.pr_number = i.number
    WHERE c.pr_number IS NOT NULL AND (c.base_branch IS NOT NULL OR i.number IS NULL)
    QUALIFY row_number() OVER (PARTITION BY c.pr_number ORDER BY c.base_branch IS NULL, c.is_on_trunk DESC, c.ordinal DESC) = 1
),
-- One whose commits came in with another's merge has no change of its own, but is released with that one.
stacked AS (
    SELECT i.number, min(h.first_release) AS first_release
    FROM (SELECT number, head_sha FROM gh_items WHERE state = 'merged') i JOIN commits k ON k.sha = i.head_sha
    JOIN pr_history h ON h.merge_sha = k.merge_sha GROUP BY 1
),
trunk AS (SELECT max(CASE WHEN is_trunk THEN branch END) AS branch, max(CASE WHEN is_trunk THEN url END) AS url FROM branches)
SELECT
    coalesce(i.number, c.pr_number) AS pr_number, coalesce(i.title, c.title) AS title, coalesce(i.state, 'merged') AS state,
    coalesce(c.branch, i.base_branch) AS base_branch, coalesce(c.is_on_trunk, i.base_branch = t.branch) AS is_trunk,
    coalesce(c.is_backport OR (i.upstream_pr_number IS NOT NULL AND i.base_branch <> t.branch), false) AS is_backport,
    i.is_draft, i.author AS login, c.author AS commit_author, CASE WHEN i.number IS NULL THEN lower(c.author_email) END AS email,
    coalesce(is_bot_name(i.author), CASE WHEN i.number IS NULL THEN c.is_by_bot END, false) AS is_bot, i.created_at AS opened_at,
    CASE WHEN i.number IS NULL THEN c.merged_at WHEN i.state = 'merged' THEN coalesce(i.merged_at, i.closed_at) END AS merged_at,
    CASE WHEN i.number IS NULL THEN c.merged_at ELSE i.closed_at END AS closed_at, i.merged_by, c.merge_sha,
    CASE WHEN c.merge_sha IS NULL THEN s.first_release ELSE c.first_release END AS first_release,
    CASE WHEN c.diff_read = 'hunks' THEN c.additions ELSE i.additions END AS additions,
    CASE WHEN c.diff_read = 'hunks' THEN c.deletions ELSE i.deletions END AS deletions,
    CASE WHEN c.diff_read <> 'none' THEN CAST(c.file_count AS BIGINT) ELSE i.changed_files END AS changed_files,
    coalesce(i.commit_count, CASE WHEN c.is_merge THEN c.commit_count END) AS commits,
    -- Without a token, inline comments are read by their own date, and not with their pull request.
    coalesce(i.is_timeline_read AND (i.is_reviews_read OR ($is_inline_read AND coalesce(i.created_at >= $read_since, true))), false)
        AS is_review_read,
    coalesce(i.url, change_url(t.url, c.pr_number, NULL)) AS url
FROM trunk t CROSS JOIN (changes c FULL JOIN (SELECT * FROM gh_items WHERE kind = 'pr') i ON i.number = c.pr_number)
LEFT JOIN stacked s ON s.number = i.number;

CREATE TEMP TABLE pull_times AS
WITH
reviews AS (
    SELECT
        pr_number, min(at) AS first_response_at, min(CASE WHEN kind <> 'comment' THEN at END) AS first_review_at,
        min(CASE WHEN is_approval THEN at END) AS approved_at, count(*) FILTER (WHERE kind = 'review') AS reviews,
        count(DISTINCT commit_sha) AS review_rounds,
        array_agg(arrow_cast(author, 'Utf8')) FILTER (WHERE kind <> 'comment' AND author IS NOT NULL) AS reviewers,
        array_agg(arrow_cast(author, 'Utf8')) FILTER (WHERE is_approval AND author IS NOT NULL) AS approvers
    FROM responses GROUP BY pr_number
),
drafts AS (
    SELECT pr_number, first_value(kind ORDER BY created_at, kind) AS first_kind, min(created_at) AS at
    FROM gh_events WHERE kind IN ('ready_for_review', 'convert_to_draft') GROUP BY pr_number
)
SELECT
    p.pr_number, r.first_response_at, r.first_review_at, r.approved_at,
    CASE
        WHEN d.first_kind = 'ready_for_review' THEN d.at
        WHEN d.first_kind IS NOT NULL OR NOT p.is_draft THEN p.opened_at
    END AS ready_at,
    coalesce(r.reviews, 0) AS reviews, coalesce(r.review_rounds, 0) AS review_rounds,
    array_sort(array_distinct(coalesce(r.reviewers, $no_texts))) AS reviewers,
    array_sort(array_distinct(coalesce(r.approvers, $no_texts))) AS approvers
FROM pull_records p LEFT JOIN reviews r ON r.pr_number = p.pr_number LEFT JOIN drafts d ON d.pr_number = p.pr_number
WHERE p.is_review_read;

CREATE TEMP TABLE pull_facts AS
WITH
joined AS (
    SELECT
        p.* EXCLUDE (login, email, commit_author), t.* EXCLUDE (pr_number), r.released_at,
        coalesce(l.name, p.login, a.name, p.commit_author) AS author, coalesce(p.login, a.login) AS author_login,
        coalesce(l.team, a.team) AS team,
        -- The lead time and its milestones, in hours from the opening.
        (to_unixtime(p.merged_at) - to_unixtime(p.opened_at)) / 3600.0 AS lead_hours,
        (to_unixtime(t.ready_at) - to_unixtime(p.opened_at)) / 3600.0 AS until_ready,
        (to_unixtime(t.first_review_at) - to_unixtime(p.opened_at)) / 3600.0 AS hours_to_first_review,
        (to_unixtime(t.approved_at) - to_unixtime(p.opened_at)) / 3600.0 AS until_approved
    FROM pull_records p LEFT JOIN pull_times t ON t.pr_number = p.pr_number
    LEFT JOIN (SELECT tag, released_at FROM releases) r ON r.tag = p.first_release
    LEFT JOIN login_people l ON l.login = p.login
    LEFT JOIN new_people a ON a.email = p.email
),
milestones AS (
    SELECT *, is_review_read AND lead_hours IS NOT NULL AS has_parts,
        least(until_ready, hours_to_first_review, lead_hours) AS draft_end,
        least(hours_to_first_review, lead_hours) AS waiting_end, least(until_approved, lead_hours) AS review_end
    FROM joined
)
SELECT
    * EXCLUDE (until_ready, until_approved, has_parts, draft_end, waiting_end, review_end),
    CASE WHEN has_parts THEN draft_end END AS draft_hours,
    CASE WHEN has_parts THEN waiting_end - draft_end END AS waiting_hours,
    CASE WHEN has_parts THEN review_end - waiting_end END AS review_hours,
    CASE WHEN has_parts THEN lead_hours - review_end END AS approved_hours,
    (to_unixtime(released_at) - to_unixtime(merged_at)) / 3600.0 AS hours_to_release,
    CASE WHEN has_parts THEN approved_at IS NULL END AS is_merged_without_approval
FROM milestones;

CREATE TEMP TABLE new_pr_reviewers WITH (role = 'stored') AS
SELECT
    r.pr_number, r.author AS reviewer_login, coalesce(l.name, r.author) AS reviewer, l.team, p.base_branch, p.is_backport,
    min(r.at) AS first_review_at, count(*) FILTER (WHERE r.kind = 'review') AS reviews,
    count(*) FILTER (WHERE r.state = 'approved') AS approvals, count(*) FILTER (WHERE r.kind = 'inline') AS inline_comments
FROM pull_records p JOIN responses r ON r.pr_number = p.pr_number LEFT JOIN login_people l ON l.login = r.author
WHERE p.is_review_read AND r.kind <> 'comment' AND r.author IS NOT NULL
GROUP BY 1, 2, 3, 4, 5, 6;
