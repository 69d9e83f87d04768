-- Which issues each of `asked_changes` closes.
--
-- `is_mention` is true if the only evidence is a key in the description with no closing keyword before it.
--
-- needs: asked_changes, issues, $sha_prefix_length
-- gives: closings (one row for each change and issue key)

-- include: shared/constants/sha_prefix.sql

CREATE TEMP TABLE closings AS
WITH
-- Keys such as PROJ-12. The text is searched only if some issue has a key of that form.
issue_keys_in_text AS (
    SELECT merge_sha, title, body, unnest(string_to_array(
        regexp_replace(concat_ws(' ', upper(title), body), '(?s).*?\b([A-Z][A-Z0-9_]+-[0-9]+)\b|.+', '\1 ', 'g'), ' '
    )) AS key
    FROM (SELECT 1 FROM issues WHERE strpos(key, '-') > 0 LIMIT 1) CROSS JOIN asked_changes
),
issue_fixers AS (SELECT key, unnest(fixed_by) AS fixer FROM issues),
closing_evidence AS (
    -- The change's messages say "Fixes #12".
    SELECT merge_sha, CAST(unnest(linked_issues) AS VARCHAR) AS key, false AS is_mention FROM asked_changes
    UNION ALL
    -- Its title or description has the issue's key.
    SELECT t.merge_sha, t.key,
        NOT regexp_like(t.title, concat('(?i)\b', t.key, '\b')) AND NOT array_has(closed_issues(t.body), t.key)
    FROM issue_keys_in_text t JOIN issues i ON i.key = t.key
    UNION ALL
    -- The issue names the pull request as its fix.
    SELECT c.merge_sha, f.key, false FROM issue_fixers f JOIN asked_changes c ON f.fixer = CAST(c.pr_number AS VARCHAR)
    UNION ALL
    -- The issue names one of the change's commits.
    SELECT c.merge_sha, f.key, false
    FROM issue_fixers f
    JOIN commits m
        ON left(m.sha, $sha_prefix_length) = left(f.fixer, $sha_prefix_length) AND starts_with(m.sha, f.fixer)
    JOIN asked_changes c ON c.merge_sha = m.merge_sha
    UNION ALL
    -- A tracker's record of the pull request names the issue.
    SELECT c.merge_sha, p.key, false
    FROM (SELECT number, unnest(fixes) AS key FROM tracker_items WHERE kind = 'pr') p
    JOIN asked_changes c ON c.pr_number = p.number
)
SELECT merge_sha, key, bool_and(is_mention) AS is_mention FROM closing_evidence GROUP BY merge_sha, key;
