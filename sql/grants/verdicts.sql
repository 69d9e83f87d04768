-- A verdict needs three grants: the trunk, its branch, and the branch that the fix was made on. It loses the columns
-- that other branches may have decided.
--
-- needs: granted
-- gives: result (each row of `verdicts` that the caller may read)

SELECT t.* REPLACE (
    NULL AS tier, NULL AS why, NULL AS fix_signal, NULL AS is_security, NULL AS policy, NULL AS fix_sha, NULL AS advisories,
    NULL AS trunk_revert_sha, NULL AS follows_sha, NULL AS follows_pr, NULL AS follows_title, NULL AS declined,
    NULL AS dismissed, NULL AS scope, NULL AS scope_with_source, NULL AS is_followed, NULL AS source_age, NULL AS is_tried,
    NULL AS applies, NULL AS conflicts, NULL AS needs, NULL AS first_tag, NULL AS first_prerelease, NULL AS commits,
    NULL AS stamp, NULL AS likelihood, NULL AS likelihood_why, NULL AS cause_pr, NULL AS has_named_cause
)
FROM shared t
-- A branch may contain a change of a hidden one, and the verdict may name it.
LEFT ANTI JOIN (
    SELECT v.merge_sha, v.branch FROM (
        SELECT merge_sha, branch, unnest([backport_sha, revert_sha, old_lines_written_by, cause_sha]) AS named
        FROM shared
        UNION ALL
        SELECT merge_sha, branch, e['made_by'] FROM (SELECT merge_sha, branch, unnest(evidence) AS e FROM shared)
    ) v
    LEFT ANTI JOIN pr_history c ON c.merge_sha = v.named WHERE v.named IS NOT NULL
) hidden ON hidden.merge_sha = t.merge_sha AND hidden.branch = t.branch
WHERE (SELECT count(*) FROM granted WHERE is_trunk) > 0
    AND t.branch IN (SELECT branch FROM granted) AND t.source_branch IN (SELECT branch FROM granted)
