-- Finds the commits that the imported advisories name as their fixes.
--
-- needs: $sha_prefix_length
-- gives: advised_commits (one row for each advisory and such commit, or original of one; `ids` has its aliases too)

-- include: shared/constants/sha_prefix.sql

CREATE TEMP TABLE advised_commits AS
WITH
named AS (
    SELECT a.id, a.ids, m.merge_sha, m.sha
    FROM (SELECT id, array_prepend(id, aliases) AS ids, unnest(fixed_by) AS sha FROM advisories) a
    JOIN commits m ON left(m.sha, $sha_prefix_length) = left(a.sha, $sha_prefix_length) AND starts_with(m.sha, a.sha)
    LEFT JOIN (SELECT DISTINCT sha FROM releases) r ON r.sha = m.sha
    -- Databases also give the commit of the first fixed release. That is no fix, if a commit with no tag is named too.
    QUALIFY r.sha IS NULL OR bool_and(r.sha IS NOT NULL) OVER (PARTITION BY a.id)
)
SELECT id, ids, merge_sha, sha FROM named
UNION ALL
SELECT n.id, n.ids, l.target_merge_sha, l.target_sha
FROM named n JOIN links l ON l.sha = n.sha
WHERE l.kind = 'backport_of' AND l.evidence <> 'same_subject' AND l.target_merge_sha IS NOT NULL;
