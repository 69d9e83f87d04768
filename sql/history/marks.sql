-- Whether each of `asked_changes` copies or undoes another, or is undone by a change of `line`.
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
