-- Finds the changes to judge for those that the caller names.
--
-- takes: named (a stage like `named_changes`)
-- needs: policies, {{named}}
-- gives: originals (one row for each change to judge: a named change, or the trunk change that it backports)

-- Naming a backport is a way to ask about the trunk change that it copies. `sha` is the commit of it that was named,
-- itself or by its copy.
CREATE TEMP TABLE originals AS
WITH
trunk AS (SELECT branch FROM policies WHERE is_trunk),
backport_links AS (
    SELECT l.sha, l.merge_sha, l.target_sha, l.target_merge_sha, c.year
    FROM trunk t CROSS JOIN (SELECT DISTINCT merge_sha FROM {{named}}) n JOIN links l ON l.merge_sha = n.merge_sha
    JOIN pr_history c ON c.merge_sha = l.target_merge_sha AND c.branch = t.branch
    WHERE l.kind = 'backport_of' AND l.evidence <> 'same_subject' AND l.branch <> t.branch
)
SELECT o.*, c.branch, c.ordinal, c.merged_at
FROM (
    SELECT DISTINCT
        coalesce(b.target_merge_sha, n.merge_sha) AS merge_sha, b.target_merge_sha IS NOT NULL AS is_by_backport,
        coalesce(b.year, n.year) AS year,
        CASE WHEN n.is_commit AND coalesce(b.sha = n.sha, true) THEN coalesce(b.target_sha, n.sha) END AS sha
    FROM {{named}} n LEFT JOIN backport_links b ON b.merge_sha = n.merge_sha AND (b.sha = n.sha OR n.sha = n.merge_sha)
) o
JOIN pr_history c ON c.year = o.year AND c.merge_sha = o.merge_sha;

CREATE TEMP TABLE notes_original WITH (role = 'notes') AS
SELECT DISTINCT 'What was named is a backport, so this is about its original.' AS note FROM originals WHERE is_by_backport;
