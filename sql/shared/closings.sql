-- Which of `asked_changes` closes which issue: by its messages, by a key such as PROJ-12 in its
-- text, or by a tracker's record. A key that is only in the description may be a mere mention.
CREATE TEMP TABLE closings AS
WITH
keys_in_text AS (
    SELECT merge_sha, title, body, unnest(string_to_array(regexp_replace(concat_ws(' ', upper(title), body), '(?s).*?\b([A-Z][A-Z0-9_]+-[0-9]+)\b|.+', '\1 ', 'g'), ' ')) AS key
    FROM (SELECT 1 FROM issues WHERE strpos(key, '-') > 0 LIMIT 1) CROSS JOIN asked_changes
),
fixers AS (SELECT key, unnest(fixed_by) AS fixer FROM issues),
found AS (
    SELECT merge_sha, CAST(unnest(linked_issues) AS VARCHAR) AS key, false AS is_mention FROM asked_changes
    UNION ALL
    SELECT t.merge_sha, t.key,
        NOT regexp_like(t.title, concat('(?i)\b', t.key, '\b')) AND NOT array_has(closed_issues(t.body), t.key)
    FROM keys_in_text t JOIN issues i ON i.key = t.key
    UNION ALL
    SELECT c.merge_sha, f.key, false FROM fixers f JOIN asked_changes c ON f.fixer = CAST(c.pr_number AS VARCHAR)
    UNION ALL
    SELECT c.merge_sha, f.key, false
    FROM fixers f JOIN commits m ON left(m.sha, 7) = left(f.fixer, 7) AND starts_with(m.sha, f.fixer) JOIN asked_changes c ON c.merge_sha = m.merge_sha
    UNION ALL
    SELECT c.merge_sha, p.key, false
    FROM (SELECT number, unnest(fixes) AS key FROM tracker_items WHERE kind = 'pr') p JOIN asked_changes c ON c.pr_number = p.number
)
SELECT merge_sha, key, bool_and(is_mention) AS is_mention FROM found GROUP BY merge_sha, key;
