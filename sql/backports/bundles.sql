-- Says what the commits that a branch lacks of a change are about. A large bundle matters to security only through
-- the commits that say so.
--
-- needs: fixes, commit_verdicts, $fix_title_pattern, $fix_text_pattern
-- gives: open_commits (one row for each change of several commits and each branch that lacks some)
-- gives: security_bundles (one row for each such bundle and branch; `lacking` is null if it lacks none)

CREATE TEMP TABLE open_commits AS
SELECT
    c.merge_sha, c.branch,
    bool_or(regexp_like(m.subject, $fix_title_pattern) OR regexp_like(m.message, $fix_text_pattern)) AS has_fix
FROM commit_verdicts c JOIN commits m ON m.sha = c.sha
WHERE c.verdict NOT IN ('covered', 'not_affected')
GROUP BY c.merge_sha, c.branch;

CREATE TEMP TABLE security_bundles AS
WITH
-- A merge within the bundle speaks for what it merged. Those commits are numbered between it and its first parent.
security_ranges AS (
    SELECT m.merge_sha, CASE WHEN cardinality(m.parents) > 1 THEN p.ordinal + 1 ELSE m.ordinal END AS first, m.ordinal AS last
    FROM (SELECT unnest(security_commits) AS sha FROM fixes WHERE is_bundle) s
    JOIN commits m ON m.sha = s.sha JOIN commits p ON p.sha = m.parents[1]
),
security_verdicts AS (
    SELECT c.merge_sha, c.branch, c.sha, c.ordinal, c.verdict
    FROM security_ranges r JOIN commit_verdicts c ON c.merge_sha = r.merge_sha AND c.ordinal BETWEEN r.first AND r.last
    UNION
    -- Commits that name no advisory and touch no source, such as a template for reports, only talk of security.
    SELECT c.merge_sha, c.branch, NULL, NULL, 'not_affected'
    FROM (
        SELECT r.merge_sha
        FROM security_ranges r JOIN commits m ON m.merge_sha = r.merge_sha AND m.ordinal BETWEEN r.first AND r.last
        GROUP BY r.merge_sha
        HAVING NOT bool_or(cardinality(advisory_ids(m.message)) > 0 OR coalesce(m.touches_source, cardinality(m.parents) < 2))
    ) t
    JOIN commit_verdicts c ON c.merge_sha = t.merge_sha
)
SELECT
    merge_sha, branch,
    CASE WHEN bool_or(verdict NOT IN ('covered', 'not_affected'))
        -- A commit may have no place on the branch only because it builds on one that the branch lacks.
        THEN array_agg(arrow_cast(sha, 'Utf8') ORDER BY ordinal) FILTER (WHERE verdict <> 'covered')
    END AS lacking
FROM security_verdicts GROUP BY merge_sha, branch;
