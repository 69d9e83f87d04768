-- Each recent fix on each maintained branch, the most urgent first.
-- `state` is the verdict, unless a dismissal or a revert on the trunk changes what there is to do.
--
-- gives: result (one row for each fix and branch)

WITH
cells AS (
    SELECT
        merge_sha, pr_number, title, author, merged_at, source_branch, branch, verdict, reason, exact,
        tier, why, is_security, backport_sha, backport_pr, first_tag, revert_sha, introduced_by, follows_sha,
        trunk_revert_sha, hunks, hunks_applied, hunks_lacking, missing_commits, cherry_pick, applies, conflicts,
        dismissed, advisories, first_prerelease, replaced_by, follows_pr, follows_title,
        cause_sha, cause_pr, cause_basis, likelihood, likelihood_why, upstream_pr,
        CASE
            WHEN dismissed IS NOT NULL AND verdict IN ('gap', 'unknown', 'pending') THEN 'dismissed'
            WHEN trunk_revert_sha IS NOT NULL AND verdict = 'covered' THEN 'trunk_reverted'
            ELSE verdict
        END AS state,
        -- `unnest` drops a row whose list is empty, so each list gets an empty id, which is filtered out below.
        unnest(array_append(needs, '')) AS needed_sha
    FROM backport_gaps(scope => 'fixes')
),
with_needs AS (
    SELECT
        c.* EXCLUDE (needed_sha),
        array_agg(named_struct('merge_sha', c.needed_sha, 'pr_number', n.pr_number, 'title', n.title) ORDER BY n.ordinal)
            FILTER (WHERE c.needed_sha <> '') AS needs
    FROM cells c LEFT JOIN pr_history n ON n.merge_sha = c.needed_sha
    GROUP BY ALL
)
SELECT * FROM with_needs
ORDER BY
    state IN ('dismissed', 'covered', 'not_affected'),
    array_position(['wanted', 'unmarked', 'other'], tier),
    is_security DESC,
    array_position(['gap', 'unknown', 'pending', 'trunk_reverted', 'dismissed', 'covered', 'not_affected'], state),
    CASE WHEN tier <> 'wanted' THEN likelihood END DESC NULLS LAST,
    merged_at DESC, merge_sha, version_key(branch) DESC;
