-- Finds the branches that took a backport of the change which a fix names as its cause, or as its first part.
--
-- needs: signals, policies
-- gives: follow_ups (one row for each such fix and branch; `follows_sha` is that backport)

CREATE TEMP TABLE follow_ups AS
SELECT c.merge_sha, b.branch, max(c.follows_sha) AS follows_sha
FROM policies b JOIN (
    SELECT l.merge_sha, o.merge_sha AS follows_sha, o.ordinal
    FROM signals f JOIN links l ON l.merge_sha = f.merge_sha AND l.kind IN ('fixes', 'follows_up')
    JOIN links backport ON backport.target_merge_sha = l.target_merge_sha
        AND backport.kind = 'backport_of' AND backport.evidence <> 'same_subject'
    JOIN pr_history o ON o.merge_sha = backport.merge_sha
    JOIN (SELECT branch, is_release FROM policies) b ON b.branch = o.branch
    WHERE b.is_release OR f.is_from_upstream
) c ON reaches(b.reach, c.ordinal)
GROUP BY c.merge_sha, b.branch;
