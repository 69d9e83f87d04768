-- What else is known of `asked_changes`: their issues, marks and review comments.
--
-- needs: asked_changes, closings, issues
-- gives: change_issues (one row for each change that closes or mentions an issue)
-- gives: human_reviews (one row for each review comment that no bot wrote)

-- include: shared/issues.sql
-- include: shared/closings.sql
-- include: history/marks.sql (changes = asked_changes, history = mainline)

CREATE TEMP TABLE change_issues AS
SELECT
    c.merge_sha, string_agg(concat_ws(' ', i.title, i.body), ' ') AS text,
    array_agg(
        named_struct('key', c.key, 'title', i.title, 'state', i.state, 'tracker', i.tracker, 'url', i.url)
        ORDER BY c.key
    ) AS issues
FROM closings c LEFT JOIN issues i ON i.key = c.key
GROUP BY c.merge_sha;

CREATE TEMP TABLE human_reviews AS
SELECT
    c.merge_sha, r.path, coalesce(r.line, r.original_line) AS line, r.hunk, r.author, r.body, r.url, r.created_at,
    r.in_reply_to
FROM asked_changes c JOIN pr_reviews r ON r.pr_number = c.pr_number
WHERE NOT r.is_bot;
