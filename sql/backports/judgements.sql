-- Sums up all that the code and the records say of each of `pairs`. A row depends on its pair alone, and not on which
-- other pairs are judged with it, so the ledger can store it. The table `verdicts` describes the columns.
--
-- takes: judgements (the name of the stage to make)
-- needs: policies, fixes, pair_verdicts, commit_verdicts, findings, reverted_fixes, security_bundles, open_commits
-- needs: $no_texts
-- gives: {{judgements}} (one row for each fix and branch)

-- include: backports/evidence.sql
-- include: backports/verdicts.sql
-- include: backports/commit_verdicts.sql
-- include: backports/bundles.sql

CREATE TEMP TABLE {{judgements}} AS
WITH
commit_lists AS (
    SELECT
        merge_sha, branch,
        array_agg(named_struct(
            'sha', arrow_cast(sha, 'Utf8'), 'subject', arrow_cast(subject, 'Utf8'), 'verdict', arrow_cast(verdict, 'Utf8'),
            'reason', arrow_cast(reason, 'Utf8'), 'backport_sha', arrow_cast(backport_sha, 'Utf8'),
            'first_tag', arrow_cast(NULL, 'Utf8')
        ) ORDER BY ordinal) AS commits,
        array_agg(arrow_cast(sha, 'Utf8')) FILTER (WHERE verdict IN ('covered', 'not_affected')) AS settled_commits
    FROM commit_verdicts GROUP BY merge_sha, branch
),
on_source AS (
    SELECT merge_sha, branch, bool_or(is_kept_on_source) AS is_kept, bool_and(is_taken_back) AS is_taken_back
    FROM findings GROUP BY merge_sha, branch
),
-- For an upstream's fix, the upstream stands in the place of the trunk.
trunk_reverts AS (
    SELECT r.merge_sha, r.revert_sha
    FROM policies b JOIN reverted_fixes r ON r.branch = b.branch JOIN fixes f ON f.merge_sha = r.merge_sha
    WHERE CASE WHEN f.is_from_upstream THEN b.is_upstream ELSE b.is_trunk END
)
SELECT
    v.merge_sha, v.branch, v.verdict, v.reason, v.rule, v.exact, v.depth, v.hunks, v.applied AS hunks_applied,
    v.lacking AS hunks_lacking, v.lacking_exactly AS hunks_lacking_exactly, v.is_ancestor, v.backport_sha, v.open_pr,
    v.revert_sha, v.replaced_by, v.introduced_by, v.old_lines_written_by, v.cause_sha, v.cause_basis, v.has_named_cause,
    c.commits,
    -- A commit that no record names is not missing if its lines are there, or its code is not.
    CASE WHEN cardinality(array_except(v.missing_commits, c.settled_commits)) > 0
        THEN array_except(v.missing_commits, c.settled_commits) ELSE coalesce(v.missing_commits, $no_texts)
    END AS missing_commits,
    coalesce(o.has_fix, true) AS is_rest_a_fix,
    x.branch IS NOT NULL AND x.lacking IS NULL AS has_security_commits, x.lacking AS open_security_commits,
    coalesce(s.is_taken_back, false) AS is_taken_back,
    -- A revert may be partial, name the wrong fix or be followed by a re-land. So it counts only if the fix's own branch
    -- has none of its edits left.
    CASE WHEN NOT coalesce(s.is_kept, false) THEN t.revert_sha END AS stated_trunk_revert_sha
FROM pair_verdicts v
LEFT JOIN commit_lists c ON c.merge_sha = v.merge_sha AND c.branch = v.branch
LEFT JOIN open_commits o ON o.merge_sha = v.merge_sha AND o.branch = v.branch
LEFT JOIN security_bundles x
    ON x.merge_sha = v.merge_sha AND x.branch = v.branch AND v.verdict NOT IN ('covered', 'not_affected')
LEFT JOIN on_source s ON s.merge_sha = v.merge_sha AND s.branch = v.branch
LEFT JOIN trunk_reverts t ON t.merge_sha = v.merge_sha;
