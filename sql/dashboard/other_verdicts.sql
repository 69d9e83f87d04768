-- The ledger's verdicts on the fixes of the matrix, for the branches on which the report does not list them.
--
-- gives: result (one row for each such fix and branch)

WITH
listed AS (
    SELECT merge_sha, array_agg(arrow_cast(branch, 'Utf8')) AS branches FROM backport_gaps(scope => 'fixes') GROUP BY merge_sha
),
-- A release of prlake from before the ledger leaves it as it was.
moved_branches AS (SELECT b.branch FROM branches b JOIN branch_policies p ON p.branch = b.branch AND p.tip_sha <> b.tip_sha)
SELECT
    v.merge_sha, v.source_branch, v.branch, v.verdict, v.reason, v.exact, v.backport_sha, v.backport_pr, v.first_tag,
    v.first_prerelease, v.revert_sha, v.replaced_by, v.trunk_revert_sha, v.hunks, v.hunks_applied, v.hunks_lacking,
    v.missing_commits, v.cherry_pick, v.applies, v.conflicts, v.needs, v.dismissed, v.cause_sha, v.cause_pr, v.cause_basis,
    -- A caller who may read only some branches is not told the first release.
    v.policy IS NOT NULL AS knows_releases
FROM listed l JOIN verdicts v ON v.merge_sha = l.merge_sha
WHERE NOT array_has(l.branches, arrow_cast(v.branch, 'Utf8')) AND (SELECT count(*) FROM moved_branches) = 0
ORDER BY v.merge_sha, v.branch;
