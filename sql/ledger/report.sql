-- Reads the rows of the answer from the ledger. It stores each cherry-pick with its conflicts traced, and gives only
-- what the question would have tried.
--
-- needs: listed_pairs, $has_mirror, $no_texts
-- gives: report (one row for each listed fix and branch, with the columns of the table `backport_gaps`)

CREATE TEMP TABLE report WITH (role = 'stored') AS
SELECT
    v.pr_number, v.merge_sha, v.branch, v.verdict, v.reason, v.exact, v.depth, v.title, v.author, v.merged_at,
    v.source_branch, v.tier, v.why, v.fix_signal, v.is_security, v.touches_source, v.policy, v.backport_sha, v.backport_pr,
    v.revert_sha, v.introduced_by, v.follows_sha, v.trunk_revert_sha, v.first_tag, v.hunks, v.hunks_applied, v.hunks_lacking,
    v.missing_commits, v.cherry_pick,
    CASE WHEN $has_mirror AND p.tries_pick THEN v.applies END AS applies,
    CASE WHEN $has_mirror AND p.tries_pick THEN v.conflicts ELSE $no_texts END AS conflicts,
    CASE WHEN $has_mirror AND p.tries_pick AND p.traces_conflicts THEN v.needs ELSE $no_texts END AS needs,
    v.dismissed, v.fix_sha, v.advisories, v.follows_pr, v.follows_title, v.replaced_by, v.first_prerelease, v.commits
FROM listed_pairs p JOIN verdicts v ON v.merge_sha = p.merge_sha AND v.branch = p.branch;
