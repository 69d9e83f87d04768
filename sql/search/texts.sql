-- The texts of some documents, as they were written.
--
-- takes: of (a stage with the `id`, `kind`, `tracker` and `key` of each, once)
-- needs: {{of}}, comments, issues, $stemmed_body_characters
-- gives: {{of}}_texts (one row for each description, commit message or comment; a description has `place` 0)

-- include: shared/issues.sql
-- include: shared/constants/stemmed_body.sql

CREATE TEMP TABLE {{of}}_texts AS
SELECT id, place, left(text, $stemmed_body_characters) AS text FROM (
    SELECT d.id, 0 AS place, c.body AS text FROM {{of}} d JOIN pr_history c ON c.merge_sha = d.id
    UNION ALL
    SELECT d.id, 1 + m.ordinal, m.message FROM {{of}} d JOIN commits m ON m.merge_sha = d.id WHERE m.sha <> m.merge_sha
    UNION ALL
    SELECT d.id, 0, i.body FROM {{of}} d JOIN issues i ON i.key = d.key WHERE d.kind = 'issue'
    UNION ALL
    SELECT d.id, 0, p.body
    FROM (SELECT * FROM {{of}} WHERE kind = 'pr') d JOIN (
        SELECT 'github' AS tracker, CAST(number AS VARCHAR) AS key, body FROM gh_items WHERE kind = 'pr'
        UNION ALL
        SELECT tracker, upper(key), body FROM tracker_items WHERE kind = 'pr'
    ) p ON p.tracker = d.tracker AND p.key = d.key
    UNION ALL
    SELECT d.id, 0, m.body FROM {{of}} d JOIN comments m ON m.id = d.id
);
