-- Reads the rows of the answer from the ledger. It stores each cherry-pick with its conflicts traced, and gives only
-- what the question would have tried.
--
-- needs: listed_pairs, $has_mirror, $no_texts
-- gives: report (one row for each listed fix and branch, with the columns of the table `backport_gaps`)

-- The casts give the columns the Arrow types that they have when judged anew.
CREATE TEMP TABLE report WITH (role = 'stored') AS
SELECT
    v.pr_number, v.merge_sha, v.branch, arrow_cast(v.verdict, 'Utf8') AS verdict, arrow_cast(v.reason, 'Utf8') AS reason,
    v.exact, arrow_cast(v.depth, 'Utf8') AS depth, v.title, v.author, v.merged_at, v.source_branch,
    arrow_cast(v.tier, 'Utf8') AS tier, arrow_cast(v.why, 'Utf8') AS why, arrow_cast(v.fix_signal, 'Utf8') AS fix_signal,
    v.is_security, v.touches_source, arrow_cast(v.policy, 'Utf8') AS policy, v.backport_sha, v.backport_pr,
    v.revert_sha, v.introduced_by, v.follows_sha, v.trunk_revert_sha, v.first_tag, v.hunks, v.hunks_applied, v.hunks_lacking,
    v.missing_commits, v.cherry_pick,
    CASE WHEN $has_mirror AND p.tries_pick THEN arrow_cast(v.applies, 'Utf8') END AS applies,
    CASE WHEN $has_mirror AND p.tries_pick THEN v.conflicts ELSE $no_texts END AS conflicts,
    CASE WHEN $has_mirror AND p.tries_pick AND p.traces_conflicts THEN v.needs ELSE $no_texts END AS needs,
    v.dismissed, v.fix_sha, v.advisories, v.follows_pr, v.follows_title, v.replaced_by, v.first_prerelease, v.commits,
    v.cause_sha, v.cause_pr, arrow_cast(v.cause_basis, 'Utf8') AS cause_basis, v.likelihood, v.likelihood_why,
    v.upstream_pr
FROM listed_pairs p JOIN verdicts v ON v.merge_sha = p.merge_sha AND v.branch = p.branch;
