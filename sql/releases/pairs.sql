-- The verdicts that the releases rest on: each fix, and each cause, on the branches that may have taken or undone it.
--
-- needs: policies, asked_fixes, fix_causes, $grace
-- gives: pairs (one row for each such change and branch)

CREATE TEMP TABLE pairs AS
WITH
subjects AS (
    SELECT s.is_fix, c.merge_sha, c.branch, c.ordinal, c.merged_at, r.merge_sha IS NOT NULL AS is_reverted
    FROM (SELECT merge_sha, true AS is_fix FROM asked_fixes UNION SELECT cause_sha, false FROM fix_causes WHERE role <> 'oldest') s
    JOIN pr_history c ON c.merge_sha = s.merge_sha
    LEFT JOIN (SELECT DISTINCT target_merge_sha AS merge_sha FROM links WHERE kind = 'reverts') r ON r.merge_sha = s.merge_sha
)
SELECT DISTINCT s.merge_sha, b.branch
FROM policies b JOIN subjects s ON b.branch <> s.branch AND NOT b.is_upstream AND CASE
    WHEN reaches(b.reach, s.ordinal) THEN s.is_fix OR s.is_reverted
    ELSE b.tip_at >= s.merged_at - $grace
END;
