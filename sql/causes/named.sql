-- Finds the changes that a fix names as its cause: in a `Fixes:` trailer, or with words such as "regression from".
--
-- takes: fixes (a stage with the `merge_sha` of each fix, once)
-- needs: {{fixes}}
-- gives: {{fixes}}_named_causes (one row for each commit of a fix and commit that it names)

-- `is_complete` says that the names account for the whole fix, and that the lake has them all.
CREATE TEMP TABLE {{fixes}}_named_causes AS
WITH
statements AS (
    SELECT l.merge_sha, l.sha, l.target_sha, l.target_merge_sha, l.evidence = 'trailer' AS is_trailer
    FROM (SELECT merge_sha FROM {{fixes}}) f JOIN links l ON l.merge_sha = f.merge_sha AND l.kind = 'fixes'
    -- Beside a trailer, the prose only tells the story.
    QUALIFY is_trailer OR NOT bool_or(l.evidence = 'trailer') OVER (PARTITION BY l.sha)
),
by_commit AS (
    SELECT
        m.merge_sha, s.sha, s.target_sha, s.target_merge_sha, s.is_trailer,
        -- A merge speaks for all that it merged. Otherwise each commit of source needs a cause of its own.
        bool_or(s.sha = m.merge_sha AND cardinality(m.parents) > 1) OVER fix
            OR bool_and(s.sha IS NOT NULL OR cardinality(m.parents) > 1 OR NOT coalesce(m.touches_source, true)) OVER fix
            AS is_whole,
        bool_and(s.sha IS NULL OR s.target_merge_sha IS NOT NULL) OVER fix AS is_resolved
    FROM (SELECT DISTINCT merge_sha FROM statements) f
    JOIN pr_history c ON c.merge_sha = f.merge_sha JOIN commits m ON m.merge_sha = f.merge_sha
    -- "It is not a regression from #12" blames nothing.
    LEFT JOIN statements s
        ON s.sha = m.sha AND (s.is_trailer OR cardinality(blamed_changes(concat_ws(chr(10), m.message, c.body))) > 0)
    WINDOW fix AS (PARTITION BY m.merge_sha)
)
SELECT
    merge_sha, sha, target_merge_sha AS cause_sha, coalesce(target_sha, target_merge_sha) AS named_sha,
    CASE WHEN is_trailer THEN 'trailer' ELSE 'text' END AS basis, is_whole AND is_resolved AS is_complete
FROM by_commit WHERE target_merge_sha <> merge_sha;
