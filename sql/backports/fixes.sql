-- Reads what each change's text says about it: whether it is a fix, and whether it is about security.
-- In this folder every change that is judged is called a fix. `fix_signal` says whether it reads like one.
--
-- needs: pairs, $security_pattern, $security_label_pattern, $marker_pattern, $chore_pattern
-- needs: $fix_title_pattern, $fix_text_pattern, $fix_fragment_pattern, $feature_fragment_pattern
-- gives: fixes (one row for each change in `pairs`)

-- The share of a change's source commits whose subjects must read like fixes. In a long series, one "fix lint" says
-- nothing about the whole.
SET fix_commit_share = 0.5;

CREATE TEMP TABLE fixes AS
WITH
changes AS (
    SELECT
        c.* EXCLUDE (labels),
        CASE WHEN t.labels IS NULL THEN c.labels ELSE array_concat(c.labels, t.labels) END AS labels
    FROM (SELECT number, flatten(array_agg(labels)) AS labels FROM tracker_items WHERE kind = 'pr' GROUP BY number) t
    RIGHT JOIN ((SELECT DISTINCT merge_sha FROM pairs) p JOIN pr_history c ON c.merge_sha = p.merge_sha)
        ON t.number = c.pr_number
),
messages AS (
    SELECT
        m.merge_sha,
        bool_or(regexp_like(m.message, $security_pattern)) AS names_vulnerability,
        bool_or(regexp_like(m.message, $fix_text_pattern)) AS has_fix_text,
        avg(CASE
            WHEN regexp_like(m.subject, $fix_title_pattern) AND NOT regexp_like(m.subject, $chore_pattern) THEN 1.0
            ELSE 0.0
        END) FILTER (WHERE cardinality(m.parents) < 2 AND m.touches_source) >= $fix_commit_share AS has_fix_commits,
        string_agg(m.message, chr(10)) FILTER (WHERE regexp_like(m.message, $marker_pattern)) AS marked_text
    FROM (SELECT DISTINCT merge_sha FROM pairs) p JOIN commits m ON m.merge_sha = p.merge_sha
    GROUP BY m.merge_sha
),
changelog_fragments AS (
    SELECT
        f.merge_sha,
        bool_or(regexp_like(f.path, $fix_fragment_pattern)) AS has_fix_fragment,
        bool_or(regexp_like(f.path, $feature_fragment_pattern)) AS has_feature_fragment,
        bool_or(regexp_like(f.path, $security_pattern)) AS has_security_fragment
    FROM (SELECT DISTINCT merge_sha FROM pairs) p JOIN file_changes f ON f.merge_sha = p.merge_sha
    WHERE f.status = 'added' AND f.class = 'docs'
    GROUP BY f.merge_sha
)
SELECT
    c.merge_sha, c.ordinal, c.head_ordinal, c.branch AS source_branch, c.pr_number, c.title, c.author,
    c.merged_at, c.is_merge, c.touches_source, c.diff_read, c.labels, c.files, t.marked_text,
    c.first_sha, c.range_patch_id, c.body, c.linked_issues,
    t.names_vulnerability, regexp_like(c.title, $chore_pattern) AS is_chore,
    regexp_like(c.title, $security_pattern) OR coalesce(g.has_security_fragment, false)
        OR regexp_like(array_to_string(c.labels, chr(10)), $security_label_pattern) AS is_marked_security,
    CASE
        WHEN g.has_fix_fragment THEN 'fix_fragment'
        WHEN g.has_feature_fragment OR regexp_like(c.title, $chore_pattern) THEN NULL
        WHEN regexp_like(c.title, $fix_title_pattern) THEN 'fix_title'
        WHEN t.has_fix_commits OR t.has_fix_text THEN 'fix_text'
    END AS fix_signal
FROM changes c
JOIN messages t ON t.merge_sha = c.merge_sha
LEFT JOIN changelog_fragments g ON g.merge_sha = c.merge_sha;
