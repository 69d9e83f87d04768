-- Says whether the text of a change reads like a fix.
--
-- takes: changes (a stage with the `merge_sha` of each change, once)
-- needs: {{changes}}, $chore_pattern, $fix_title_pattern, $fix_text_pattern, $fix_fragment_pattern
-- needs: $feature_fragment_pattern, $fix_commit_share
-- gives: {{changes}}_fix_signals (one row for each; `is_no_fix` if it reads like a chore or a feature)

-- include: shared/constants/fix_commit_share.sql

CREATE TEMP TABLE {{changes}}_fix_signals AS
WITH
messages AS (
    SELECT
        m.merge_sha,
        bool_or(regexp_like(m.message, $fix_text_pattern)) OR avg(CASE
            WHEN regexp_like(m.subject, $fix_title_pattern) AND NOT regexp_like(m.subject, $chore_pattern) THEN 1.0
            ELSE 0.0
        END) FILTER (WHERE cardinality(m.parents) < 2 AND m.touches_source) >= $fix_commit_share AS has_fix_text
    FROM (SELECT merge_sha FROM {{changes}}) p JOIN commits m ON m.merge_sha = p.merge_sha GROUP BY m.merge_sha
),
fragments AS (
    SELECT
        f.merge_sha, bool_or(regexp_like(f.path, $fix_fragment_pattern)) AS is_fix,
        bool_or(regexp_like(f.path, $feature_fragment_pattern)) AS is_feature
    FROM (SELECT merge_sha FROM {{changes}}) p JOIN file_changes f ON f.merge_sha = p.merge_sha
    WHERE f.status = 'added' AND f.class = 'docs' GROUP BY f.merge_sha
),
texts AS (
    SELECT c.merge_sha, c.title, t.has_fix_text, g.is_fix, g.is_feature OR regexp_like(c.title, $chore_pattern) AS is_no_fix
    FROM messages t JOIN pr_history c ON c.merge_sha = t.merge_sha LEFT JOIN fragments g ON g.merge_sha = c.merge_sha
)
SELECT
    merge_sha, coalesce(is_no_fix, false) AS is_no_fix,
    CASE
        WHEN is_fix THEN 'fix_fragment'
        WHEN is_no_fix THEN NULL
        WHEN regexp_like(title, $fix_title_pattern) THEN 'fix_title'
        WHEN has_fix_text THEN 'fix_text'
    END AS fix_signal
FROM texts;
