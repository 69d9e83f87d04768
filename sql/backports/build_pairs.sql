-- The branches that may have a change. One whose last commit is well before the change has it only by its own commits.
--
-- needs: originals, policies, $grace
-- gives: pairs (one row for each named change and such branch that needs a verdict)
-- gives: kept_on_trunk (one row for each named change of the trunk that nothing says it reverts, which needs none)

CREATE TEMP TABLE kept_on_trunk AS
WITH
reverts AS (SELECT branch, target_merge_sha FROM links WHERE kind = 'reverts'),
-- A revert that was made on a branch first, and then picked, names the branch's copy.
reverted AS (
    SELECT target_merge_sha FROM reverts
    UNION ALL
    SELECT copy.target_merge_sha
    FROM reverts r JOIN links copy ON copy.merge_sha = r.target_merge_sha AND copy.kind = 'backport_of'
)
SELECT DISTINCT o.merge_sha, o.branch
FROM (SELECT branch FROM policies WHERE is_trunk) b JOIN originals o ON o.branch = b.branch
LEFT ANTI JOIN reverted r ON r.target_merge_sha = o.merge_sha;

CREATE TEMP TABLE pairs AS
SELECT DISTINCT c.merge_sha, b.branch
FROM policies b JOIN originals c ON NOT b.is_upstream AND (b.tip_at >= c.merged_at - $grace OR reaches(b.reach, c.ordinal))
LEFT ANTI JOIN kept_on_trunk k ON k.merge_sha = c.merge_sha AND k.branch = b.branch;
