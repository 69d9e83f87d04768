-- Reads verdicts and tiers from the ledger, without what is worked out from them.
--
-- takes: pairs (a stage with the `merge_sha` and `branch` of each row to read)
-- needs: {{pairs}}
-- gives: tiered_rows (the stored row for each, as `tiered_verdicts` would have it)

CREATE TEMP TABLE tiered_rows AS
SELECT
    v.* EXCLUDE (
        repo, backport_pr, first_tag, first_prerelease, cherry_pick, applies, conflicts, needs, dismissed, follows_pr,
        follows_title, evidence
    ),
    c.is_merge, c.first_sha
FROM {{pairs}} p JOIN verdicts v ON v.merge_sha = p.merge_sha AND v.branch = p.branch
JOIN pr_history c ON c.merge_sha = v.merge_sha;
