-- Finds the branches that have the change which a fix names as its cause, or as its first part.
--
-- needs: signals, policies
-- gives: named_causes (one row for each such fix and branch; `follows_sha` is the backport that brought the cause)

CREATE TEMP TABLE named_causes AS
WITH
causes AS (
    SELECT l.merge_sha, l.target_merge_sha, l.kind = 'fixes' AND l.evidence = 'trailer' AS is_trailer
    FROM signals f JOIN links l ON l.merge_sha = f.merge_sha AND l.kind IN ('fixes', 'follows_up')
)
SELECT merge_sha, branch, max(follows_sha) AS follows_sha FROM (
    SELECT c.merge_sha, b.branch, c.follows_sha
    FROM policies b JOIN (
        SELECT c.merge_sha, o.merge_sha AS follows_sha, o.ordinal
        FROM causes c
        JOIN links backport ON backport.target_merge_sha = c.target_merge_sha
            AND backport.kind = 'backport_of' AND backport.evidence <> 'same_subject'
        JOIN pr_history o ON o.merge_sha = backport.merge_sha
        WHERE o.branch IN (SELECT branch FROM policies WHERE NOT is_trunk)
    ) c ON reaches(b.reach, c.ordinal)
    UNION ALL
    SELECT c.merge_sha, b.branch, NULL
    FROM policies b JOIN (
        SELECT c.merge_sha, cause.ordinal FROM causes c JOIN pr_history cause ON cause.merge_sha = c.target_merge_sha
        WHERE c.is_trailer
    ) c ON reaches(b.reach, c.ordinal)
)
GROUP BY merge_sha, branch;
