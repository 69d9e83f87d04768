-- Reads what each change's text says about it: whether it is a fix, and whether it is about security.
--
-- needs: policies, considered_changes, fix_groups, $security_pattern, $security_label_pattern, $marker_pattern
-- needs: $no_backport_pattern, $chore_pattern, $fix_title_pattern, considered_changes_fix_signals, advised_commits
-- gives: signals (one row for each change of the chosen fixes; `fix_signal` says whether it reads like a fix)

-- include: backports/related_changes.sql
-- include: backports/fix_signals.sql (changes = considered_changes)
-- include: backports/advisories.sql

-- A change of more commits than this is a bundle of unrelated work, such as a merge of a long-lived branch.
SET most_commits_of_fix = 20;

-- A change with no source that only quiets a scanner fixes nothing.
SET suppression_pattern = '(?i)suppress|false.positive|\b(ignore|silence|allow.?list)\b';

-- A routine update quotes its dependency's changelog, with whatever advisories that has.
SET quotation_pattern = '(?i)<details>|<blockquote>|release notes|changelog';

-- The only chores with no source that can fix a vulnerability.
SET update_pattern = '(?i)\b(bump|deps|depend|upgrade|update)';

-- Scripts for those who work on the project, and not for its users.
SET script_pattern = '\.(sh|bash|bat|cmd|ps1)$';
SET tooling_pattern = '^(contrib|hack|scripts?|tools|ci|vagrant|docker|examples?)/';

CREATE TEMP TABLE own_signals AS
WITH
changes AS (
    SELECT
        c.* EXCLUDE (labels), p.is_only_read,
        CASE WHEN t.labels IS NULL THEN c.labels ELSE array_concat(c.labels, t.labels) END AS labels
    FROM (SELECT number, flatten(array_agg(labels)) AS labels FROM tracker_items WHERE kind = 'pr' GROUP BY number) t
    RIGHT JOIN (considered_changes p JOIN pr_history c ON c.merge_sha = p.merge_sha) ON t.number = c.pr_number
),
-- A pull request may carry a copy of an update that its base has already. That commit is not in the change's diff.
spent_commits AS (
    SELECT m.sha
    FROM considered_changes p JOIN commits m ON m.merge_sha = p.merge_sha JOIN commit_files f ON f.merge_sha = m.merge_sha
    WHERE NOT m.touches_source AND m.patch_id IS NOT NULL AND m.sha <> m.merge_sha AND cardinality(m.parents) = 1
        AND regexp_like(m.message, $security_pattern)
    GROUP BY m.sha HAVING NOT bool_or(f.sha = m.sha)
),
commit_signals AS (
    SELECT
        m.merge_sha, m.sha, m.subject, m.message, cardinality(m.parents) < 2 AND m.touches_source AS is_source_commit,
        regexp_like(m.message, $security_pattern) AND x.sha IS NULL AND (
            -- A commit of a series that has no source may only talk of security.
            coalesce(m.touches_source, true) OR m.sha = m.merge_sha OR regexp_like(m.subject, $security_pattern)
            OR cardinality(advisory_ids(m.message)) > 0
        ) AS is_security,
        regexp_like(m.subject, $chore_pattern) AND NOT coalesce(m.touches_source, true)
            AND NOT regexp_like(m.subject, $security_pattern) AND regexp_like(m.message, $quotation_pattern) AS is_routine,
        regexp_like(m.message, $no_backport_pattern) AS declines, a.sha IS NOT NULL AS is_advised
    FROM spent_commits x RIGHT JOIN (considered_changes p JOIN commits m ON m.merge_sha = p.merge_sha) ON x.sha = m.sha
    LEFT JOIN (SELECT DISTINCT sha FROM advised_commits) a ON a.sha = m.sha
),
advised_changes AS (SELECT merge_sha, flatten(array_agg(ids)) AS ids FROM advised_commits GROUP BY merge_sha),
messages AS (
    SELECT
        merge_sha,
        string_agg(message, chr(10)) FILTER (WHERE is_security AND NOT is_routine) AS security_text,
        array_agg(arrow_cast(sha, 'Utf8')) FILTER (WHERE (is_security AND NOT is_routine) OR is_advised) AS security_commits,
        bool_or(regexp_like(subject, $fix_title_pattern)) AS has_fix_subject,
        string_agg(message, chr(10)) FILTER (WHERE regexp_like(message, $marker_pattern)) AS marked_text,
        -- One commit of a series cannot decline for the others.
        CASE WHEN bool_or(declines AND sha = merge_sha AND NOT is_source_commit)
            OR bool_and(declines) FILTER (WHERE is_source_commit)
            THEN max(message) FILTER (WHERE declines)
        END AS declining_text
    FROM commit_signals GROUP BY merge_sha
),
-- An advisory often gets its id after the fix is merged, so only the backport names it. A commit that backports
-- several changes does not say which of them the advisory is for.
backport_messages AS (
    SELECT l.merge_sha, string_agg(m.message, chr(10)) AS security_text
    FROM (
        SELECT sha, min(target_merge_sha) AS merge_sha FROM links WHERE kind = 'backport_of' AND evidence <> 'same_subject'
        GROUP BY sha HAVING count(DISTINCT target_merge_sha) = 1
    ) l
    JOIN commits m ON m.sha = l.sha
    WHERE regexp_like(m.subject, $security_pattern)
    GROUP BY l.merge_sha
),
file_signals AS (
    SELECT
        f.merge_sha,
        string_agg(path, chr(10)) FILTER (WHERE is_fragment AND regexp_like(path, $security_pattern)) AS security_text,
        bool_and(class = 'test' OR (class = 'docs' AND regexp_like(path, '(?i)\.(md|rst|adoc|txt)$|(^|/)[a-z]+$')))
            AS is_tests_and_prose,
        bool_and(regexp_like(path, $script_pattern)) FILTER (WHERE class = 'source') AS is_scripts,
        bool_and(regexp_like(path, $tooling_pattern)) FILTER (WHERE class = 'source') AS is_in_tooling
    FROM considered_changes p
    JOIN (SELECT *, status = 'added' AND class = 'docs' AS is_fragment FROM file_changes) f ON f.merge_sha = p.merge_sha
    GROUP BY f.merge_sha
)
SELECT
    c.merge_sha, c.ordinal, c.head_ordinal, c.branch AS source_branch, c.pr_number, c.upstream_pr, c.title, c.author,
    c.merged_at, c.is_merge, c.touches_source, c.diff_read, c.labels, c.files, t.marked_text, t.declining_text,
    c.first_sha, c.range_patch_id, c.body, c.linked_issues, t.has_fix_subject, c.is_only_read,
    c.commit_count > $most_commits_of_fix AS is_bundle,
    -- Null if the change as a whole is about security.
    CASE WHEN NOT (regexp_like(c.title, $security_pattern) OR g.security_text IS NOT NULL
        OR array_has(t.security_commits, c.merge_sha)
        OR regexp_like(array_to_string(c.labels, chr(10)), $security_label_pattern)) THEN t.security_commits
    END AS security_commits,
    advisory_ids(concat_ws(chr(10), c.title, t.security_text, b.security_text, g.security_text, array_to_string(a.ids, ' ')))
        AS advisories,
    a.merge_sha IS NOT NULL OR
    NOT coalesce(g.is_tests_and_prose, false) AND (c.touches_source OR NOT regexp_like(c.title, $suppression_pattern)) AND (
        regexp_like(c.title, $security_pattern) OR g.security_text IS NOT NULL
        OR regexp_like(array_to_string(c.labels, chr(10)), $security_label_pattern)
        OR (coalesce(t.security_text, b.security_text) IS NOT NULL
            AND (c.touches_source OR NOT regexp_like(c.title, $chore_pattern) OR regexp_like(c.title, $update_pattern)))
    ) AS is_security,
    regexp_like(c.title, $chore_pattern) AS is_chore,
    coalesce(g.is_scripts, false) AS is_scripts, coalesce(g.is_scripts AND g.is_in_tooling, false) AS is_tooling,
    x.fix_signal
FROM changes c
JOIN messages t ON t.merge_sha = c.merge_sha
JOIN considered_changes_fix_signals x ON x.merge_sha = c.merge_sha
LEFT JOIN advised_changes a ON a.merge_sha = c.merge_sha
LEFT JOIN backport_messages b ON b.merge_sha = c.merge_sha
LEFT JOIN file_signals g ON g.merge_sha = c.merge_sha;

-- What one change of a fix says holds for the others that touch source.
CREATE TEMP TABLE signals AS
WITH
shared AS (
    SELECT
        s.merge_sha, s.fix_sha, bool_or(o.is_security) AS is_security, max(o.fix_signal) AS fix_signal,
        string_agg(o.marked_text, chr(10)) AS marked_text, array_to_string(flatten(array_agg(o.advisories)), ' ') AS ids
    FROM own_signals o JOIN (SELECT merge_sha, fix_sha, unnest(relatives) AS other_sha FROM fix_groups) s
        ON o.merge_sha = s.other_sha
    GROUP BY s.merge_sha, s.fix_sha
)
SELECT
    s.* REPLACE (
        coalesce(s.is_security OR (s.touches_source AND g.is_security), false) AS is_security,
        coalesce(s.fix_signal, CASE WHEN s.touches_source THEN g.fix_signal END) AS fix_signal,
        coalesce(CASE WHEN s.touches_source THEN g.marked_text END, s.marked_text) AS marked_text,
        coalesce(advisory_ids(g.ids), s.advisories) AS advisories
    ),
    coalesce(g.fix_sha, s.merge_sha) AS fix_sha, b.is_upstream AS is_from_upstream
FROM shared g RIGHT JOIN ((SELECT branch, is_upstream FROM policies) b JOIN own_signals s ON s.source_branch = b.branch)
    ON s.merge_sha = g.merge_sha
WHERE NOT s.is_only_read;
