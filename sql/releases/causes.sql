-- Finds the fixes that the caller names, and their causes.
--
-- needs: policies, named_changes, advisory_fixes, asked_advisories, originals, named_parts, asked_fixes_named_causes
-- needs: asked_fix_origins, $advisory, $sha_prefix_length
-- gives: named_fixes (one row for each change that is named, like those of `named_changes`)
-- gives: asked_fixes (one row for each fix; `sha` is the commit that stands for it)
-- gives: asked_fix_hunks (one row for each hunk of their code)
-- gives: asked_fix_history (one row for each change of the branches that they were made on)
-- gives: fix_causes (one row for each fix and change that brought its bug or its lines; `role` says which)

-- include: backports/named.sql
-- include: releases/advisory.sql
-- include: backports/originals.sql (named = named_fixes)
-- include: causes/named.sql (fixes = asked_fixes)
-- include: causes/trace.sql (name = asked_fix)

-- With no cause named, the bug is taken to have come once this share of the lines to repair was written. The share is
-- low, since a release that is wrongly called safe costs more than one that is wrongly called affected.
SET cause_share = 0.24;

CREATE TEMP TABLE named_fixes AS
SELECT * FROM named_changes WHERE $advisory IS NULL
UNION ALL
SELECT * FROM advisory_fixes WHERE $advisory IS NOT NULL;

CREATE TEMP TABLE asked_fixes AS
SELECT c.merge_sha, coalesce(n.sha, c.merge_sha) AS sha, c.branch, c.year, c.ordinal, c.merged_at, c.pr_number,
    coalesce(m.subject, c.title) AS title
FROM named_parts n JOIN (SELECT DISTINCT merge_sha, year FROM originals) o ON o.merge_sha = n.merge_sha
JOIN pr_history c ON c.year = o.year AND c.merge_sha = o.merge_sha
LEFT JOIN (named_parts p JOIN commits m ON m.sha = p.sha) ON m.merge_sha = c.merge_sha;

-- A fix with no source, such as an update of a dependency, has no lines that say when the bug came.
CREATE TEMP TABLE asked_fix_hunks AS
SELECT
    h.new_start AS edit, f.merge_sha, f.ordinal, coalesce(c.old_path, c.path) AS old_path, c.old_blob_id, h.hunk
FROM asked_fixes f
JOIN file_changes c ON c.branch = f.branch AND c.year = f.year AND c.merge_sha = f.merge_sha AND c.class = 'source'
JOIN hunks h ON h.branch = f.branch AND h.year = f.year AND h.path = c.path AND h.merge_sha = f.merge_sha
LEFT JOIN commit_files p ON p.year = f.year AND p.sha = f.sha AND p.path = h.path
-- A commit that is named alone has only its own hunks, unless it merges others.
QUALIFY h.kind = 'code' AND (array_has(p.hunk_starts, h.new_start) OR f.sha = f.merge_sha
    OR count(p.sha) OVER (PARTITION BY f.merge_sha) = 0);

CREATE TEMP TABLE asked_fix_history AS
SELECT DISTINCT c.merge_sha, c.ordinal
FROM (SELECT * FROM policies WHERE branch IN (SELECT branch FROM asked_fixes)) b
JOIN pr_history c ON reaches(b.reach, c.ordinal) AND (c.branch = b.branch OR NOT b.is_trunk);

CREATE TEMP TABLE stated_causes AS
WITH
stated AS (
    SELECT n.merge_sha, n.named_sha, n.basis, n.is_complete OR f.sha <> f.merge_sha AS is_complete
    FROM asked_fixes f JOIN asked_fixes_named_causes n ON n.merge_sha = f.merge_sha AND f.sha IN (n.sha, n.merge_sha)
    UNION ALL
    SELECT f.merge_sha, m.sha, 'advisory', true
    FROM asked_fixes f CROSS JOIN (SELECT unnest(introduced_by) AS sha FROM asked_advisories) a
    JOIN commits m ON left(m.sha, $sha_prefix_length) = left(a.sha, $sha_prefix_length) AND starts_with(m.sha, a.sha)
)
-- A cause that is a backport stands for its original too.
SELECT DISTINCT s.merge_sha, m.merge_sha AS cause_sha, m.sha, s.basis, s.is_complete
FROM (
    SELECT s.merge_sha, s.basis, s.is_complete, unnest([s.named_sha, l.target_sha]) AS sha
    FROM stated s LEFT JOIN links l ON l.sha = s.named_sha AND l.kind = 'backport_of' AND l.evidence <> 'same_subject'
) s
JOIN commits m ON m.sha = s.sha;

-- The roles: the `cause`; the `lines` of a fix that names another cause; and the `oldest` of the lines that it changes.
-- The basis is `lost_trail` if the lines are older than that change, and the lake cannot say how much.
CREATE TEMP TABLE fix_causes AS
WITH
running AS (
    SELECT
        merge_sha, ordinal, bool_and(wrote_it) AS wrote_it, bool_or(is_removed) AS is_removed,
        round(sum(sum(weight)) OVER (PARTITION BY merge_sha ORDER BY ordinal) / sum(sum(weight)) OVER (PARTITION BY merge_sha), 6)
            AS share
    FROM asked_fix_origins GROUP BY merge_sha, ordinal
),
traced AS (
    SELECT
        r.merge_sha, h.merge_sha AS cause_sha, CASE WHEN r.wrote_it THEN 'lines' ELSE 'lost_trail' END AS basis,
        r.share >= $cause_share AS is_cause
    FROM running r JOIN asked_fix_history h ON h.ordinal = r.ordinal
    WHERE h.merge_sha <> r.merge_sha AND (r.share >= $cause_share OR r.is_removed)
    QUALIFY r.ordinal = min(r.ordinal) OVER (PARTITION BY r.merge_sha, r.share >= $cause_share)
)
SELECT merge_sha, cause_sha, sha, basis, 'cause' AS role FROM stated_causes
UNION ALL
SELECT
    t.merge_sha, t.cause_sha, t.cause_sha AS sha, t.basis,
    CASE WHEN NOT t.is_cause THEN 'oldest' WHEN s.merge_sha IS NULL THEN 'cause' ELSE 'lines' END
FROM (SELECT DISTINCT merge_sha FROM stated_causes WHERE is_complete) s RIGHT JOIN traced t ON t.merge_sha = s.merge_sha
WHERE t.is_cause OR s.merge_sha IS NULL;
