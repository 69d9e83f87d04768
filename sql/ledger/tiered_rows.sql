-- Reads verdicts and tiers from the ledger, without what is worked out from them.
--
-- takes: pairs (a stage with the `merge_sha` and `branch` of each row to read)
-- needs: {{pairs}}
-- gives: tiered_rows (the stored row for each, as `tiered_verdicts` would have it)

CREATE TEMP TABLE tiered_rows AS
SELECT
    v.* EXCLUDE (
        repo, backport_pr, first_tag, first_prerelease, cherry_pick, applies, conflicts, needs, dismissed, follows_pr,
        follows_title, cause_pr, evidence
    ) REPLACE (
        arrow_cast(v.verdict, 'Utf8') AS verdict, arrow_cast(v.reason, 'Utf8') AS reason, arrow_cast(v.depth, 'Utf8') AS depth,
        arrow_cast(v.tier, 'Utf8') AS tier, arrow_cast(v.why, 'Utf8') AS why, arrow_cast(v.fix_signal, 'Utf8') AS fix_signal,
        arrow_cast(v.policy, 'Utf8') AS policy, arrow_cast(v.cause_basis, 'Utf8') AS cause_basis
    ),
    c.is_merge, c.first_sha
FROM {{pairs}} p JOIN verdicts v ON v.merge_sha = p.merge_sha AND v.branch = p.branch
JOIN pr_history c ON c.merge_sha = v.merge_sha;
