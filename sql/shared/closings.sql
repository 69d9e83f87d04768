-- Which of `asked_changes` closes which issue: by its messages, by a key such as PROJ-12 in its
-- text, or by a tracker's record.
CREATE TEMP TABLE closings AS
WITH
keys_in_text AS (
    SELECT merge_sha, unnest(string_to_array(regexp_replace(text, '(?s).*?\b([A-Z][A-Z0-9_]+-[0-9]+)\b|.+', '\1 ', 'g'), ' ')) AS key
    FROM (SELECT c.merge_sha, concat_ws(' ', upper(c.title), c.body) AS text FROM (SELECT key FROM issues WHERE strpos(key, '-') > 0 LIMIT 1) CROSS JOIN asked_changes c)
),
fixers AS (SELECT key, unnest(fixed_by) AS fixer FROM issues)
SELECT merge_sha, CAST(unnest(linked_issues) AS VARCHAR) AS key FROM asked_changes
UNION
SELECT t.merge_sha, t.key FROM keys_in_text t JOIN issues i ON i.key = t.key
UNION
SELECT c.merge_sha, f.key FROM fixers f JOIN asked_changes c ON f.fixer = CAST(c.pr_number AS VARCHAR)
UNION
SELECT c.merge_sha, f.key
FROM fixers f JOIN commits m ON left(m.sha, 7) = left(f.fixer, 7) AND starts_with(m.sha, f.fixer) JOIN asked_changes c ON c.merge_sha = m.merge_sha
UNION
SELECT c.merge_sha, upper(p.key)
FROM (SELECT number, unnest(fixes) AS key FROM tracker_items WHERE kind = 'pr') p JOIN asked_changes c ON c.pr_number = p.number;
