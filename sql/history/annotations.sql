-- What else is known of `asked_changes`: their issues, and whether they copy or undo another.

-- include: shared/issues.sql
-- include: shared/closings.sql

CREATE TEMP TABLE change_issues AS
SELECT
    c.merge_sha, string_agg(concat_ws(' ', i.title, i.body), ' ') AS text,
    array_agg(named_struct('key', c.key, 'title', i.title, 'state', i.state, 'tracker', i.tracker, 'url', i.url) ORDER BY c.key) AS issues
FROM closings c LEFT JOIN issues i ON i.key = c.key
GROUP BY c.merge_sha;

CREATE TEMP TABLE change_marks AS
WITH
stated AS (
    SELECT * FROM links WHERE kind IN ('backport_of', 'reverts', 'relands') AND evidence <> 'same_subject'
        AND coalesce(merge_sha <> target_merge_sha, true)
),
marks AS (
    SELECT c.merge_sha, CASE l.kind WHEN 'backport_of' THEN 'backport' WHEN 'reverts' THEN 'revert' ELSE 'reland' END AS mark
    FROM asked_changes c JOIN stated l ON l.merge_sha = c.merge_sha
    -- A long squash may hold the revert of one of its own steps.
    WHERE l.kind = 'backport_of' OR length(c.body) < 1500 OR regexp_like(c.title, '(?i)revert|re-?(land|appl)')
    UNION
    SELECT c.merge_sha, CASE l.kind WHEN 'reverts' THEN 'reverted' ELSE 'relanded' END
    FROM asked_changes c JOIN stated l ON l.target_merge_sha = c.merge_sha JOIN line ON line.merge_sha = l.merge_sha
    WHERE l.kind <> 'backport_of'
)
SELECT merge_sha, array_agg(mark ORDER BY mark) AS marks FROM marks GROUP BY merge_sha;

CREATE TEMP TABLE people_reviews AS
SELECT c.merge_sha, r.path, coalesce(r.line, r.original_line) AS line, r.hunk, r.author, r.body, r.url, r.created_at, r.in_reply_to
FROM asked_changes c JOIN pr_reviews r ON r.pr_number = c.pr_number
WHERE NOT r.is_bot;
