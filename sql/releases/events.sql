-- Lists the commits that brought each fix and each cause to some branch, and those that took it out again.
--
-- needs: asked_fixes, fix_causes, named_verdicts, judgements
-- gives: fix_events (one row for each fix and such commit; its `kind` is `original`, `backport` or `revert`)
-- gives: cause_events (the same for each row of `fix_causes`)

CREATE TEMP TABLE fix_events AS
WITH
landings AS (
    SELECT merge_sha, merge_sha AS change_sha, sha, 'original' AS kind FROM asked_fixes
    UNION ALL
    SELECT merge_sha, backport_sha AS change_sha, backport_sha AS sha, 'backport' FROM named_verdicts
    WHERE backport_sha IS NOT NULL AND (verdict = 'covered' OR reason = 'backport_reverted')
),
events AS (
    SELECT merge_sha, sha, kind FROM landings
    UNION
    SELECT merge_sha, revert_sha, 'revert' FROM named_verdicts WHERE revert_sha IS NOT NULL
    UNION
    -- A revert of another commit of the same change does not count against one that is named alone.
    SELECT f.merge_sha, l.merge_sha, CASE l.kind WHEN 'reverts' THEN 'revert' ELSE 'backport' END
    FROM landings f JOIN links l ON l.target_merge_sha = f.change_sha
    WHERE l.kind IN ('reverts', 'relands') AND l.merge_sha <> l.target_merge_sha
        AND (f.sha = f.change_sha OR l.target_sha IN (f.sha, f.change_sha))
)
SELECT e.*, m.ordinal FROM events e JOIN commits m ON m.sha = e.sha
UNION ALL
-- A branch may have merged the same commits for itself.
SELECT f.merge_sha, f.sha, 'original', c.head_ordinal
FROM asked_fixes f JOIN pr_history c ON c.year = f.year AND c.merge_sha = f.sha WHERE c.head_ordinal IS NOT NULL;

-- Any part of a cause counts, and only a revert that the lines bear out.
CREATE TEMP TABLE cause_events AS
WITH
on_branches AS (
    SELECT c.merge_sha, c.cause_sha, c.role, v.backport_sha, v.revert_sha
    FROM fix_causes c JOIN judgements v ON v.merge_sha = c.cause_sha
),
events AS (
    SELECT merge_sha, cause_sha, role, backport_sha AS sha, 'backport' AS kind FROM on_branches
    UNION
    SELECT merge_sha, cause_sha, role, revert_sha, 'revert' FROM on_branches
)
SELECT e.*, m.ordinal FROM events e JOIN commits m ON m.sha = e.sha
UNION ALL
SELECT c.merge_sha, c.cause_sha, c.role, c.sha, 'original', m.ordinal
FROM fix_causes c JOIN commits m ON m.merge_sha = c.cause_sha AND c.sha IN (m.sha, m.merge_sha);
