-- Says why each fix matters to each branch, and so which tier of the report it is in: `wanted`, `unmarked` or `other`.
--
-- needs: judgements, signals, policies, hints, marked_branches, declined_branches, follow_ups, likelihoods
-- gives: tiered_verdicts (one row for each of `judgements`)

-- include: backports/marks.sql
-- include: backports/follow_ups.sql

-- A branch's own change is often for that branch alone, or an adapted backport that says nothing. It is wanted on the
-- trunk and on newer branches only if they have this share of its old code, line for line.
SET same_code_share = 0.5;

-- The rest of an unmarked fix is wanted if whole commits are missing, or this share of its hunks. Whoever ports a
-- fix by hand drops a few hunks on purpose.
SET left_out_share = 0.3;

-- What a fix's verdicts on other branches mean for each branch.
CREATE TEMP TABLE seen_elsewhere AS
WITH
-- Only a backport that has a hint counts. Those are judged whichever branches the caller asks for.
holders AS (
    SELECT v.merge_sha, b.branch, b.age, b.package, b.parent,
        -- `7.x` takes features too, and passes them on to the branches that are cut from it.
        coalesce((b.is_parent AND b.version NOT LIKE '%.%') OR (NOT p.is_trunk AND p.version NOT LIKE '%.%'), false)
            OR b.is_development AS takes_features
    FROM policies b JOIN judgements v ON v.branch = b.branch
    LEFT JOIN policies p ON p.branch = b.parent
    JOIN hints h ON h.merge_sha = v.merge_sha AND h.branch = v.branch
    WHERE v.verdict = 'covered' AND v.backport_sha IS NOT NULL AND h.has_copy
        -- A branch that has few of a change's hunks, and no record, may have made them for its own reasons.
        AND (v.reason <> 'same_edit' OR v.hunks_applied >= $same_code_share * v.hunks)
)
SELECT
    f.merge_sha, b.branch,
    bool_or(h.age > b.age AND h.package = b.package
        AND (NOT h.takes_features OR f.fix_signal IS NOT NULL OR b.branch = h.parent OR b.parent = h.parent)) AS is_on_older,
    bool_or(h.branch = b.parent) AS is_on_parent
FROM holders h JOIN signals f ON f.merge_sha = h.merge_sha
JOIN (policies b JOIN judgements v ON v.branch = b.branch) ON v.merge_sha = h.merge_sha
GROUP BY f.merge_sha, b.branch;

CREATE TEMP TABLE tiered_verdicts AS
WITH
-- For a fix that was made on a branch: the trunk's own change for it, and the revert of that change.
on_trunk AS (
    SELECT
        v.merge_sha, v.verdict IN ('gap', 'unknown', 'pending') OR v.is_ancestor AS is_open, v.backport_sha AS twin_sha,
        CASE WHEN r.merge_sha IS NOT NULL THEN v.revert_sha END AS revert_sha
    FROM policies b JOIN judgements v ON v.branch = b.branch AND b.is_trunk
    LEFT JOIN (SELECT DISTINCT merge_sha FROM links WHERE kind = 'reverts') r ON r.merge_sha = v.revert_sha
),
backported_parts AS (
    SELECT DISTINCT f.fix_sha, v.branch
    FROM signals f JOIN judgements v ON v.merge_sha = f.merge_sha
    WHERE v.verdict = 'covered' AND v.backport_sha IS NOT NULL AND f.touches_source
),
facts AS (
    SELECT
        v.*, f.ordinal, f.pr_number, f.upstream_pr, f.title, f.author, f.merged_at, f.source_branch, f.is_merge, f.first_sha, f.fix_sha,
        f.is_bundle, f.advisories, f.touches_source, f.fix_signal, f.is_chore, source.is_trunk AS is_from_trunk,
        f.is_from_upstream,
        f.is_tooling OR (f.is_scripts AND f.fix_signal IS NULL) AS is_tooling,
        f.is_security AND NOT v.has_security_commits AS is_security,
        v.hunks_applied = 0 AND v.hunks_lacking_exactly >= $same_code_share * v.hunks AS has_same_code,
        b.policy, b.basis <> 'setting' AS is_policy_inferred, b.is_trunk,
        -- A fork takes its upstream's fixes on its trunk first.
        CASE WHEN source.is_upstream THEN b.is_trunk ELSE b.is_newest END AS is_newest,
        -- The branch takes its fixes from the one that this fix was made on.
        source.is_upstream OR (NOT b.is_trunk AND (source.is_trunk OR source.is_development OR b.parent = source.branch))
            AS is_downstream,
        -- A branch with another parent than the trunk is offered only the unmarked fixes that its parent took.
        NOT source.is_trunk OR b.parent_basis = 'trunk' OR b.parent = source.branch OR coalesce(o.is_on_parent, false)
            AS is_offered,
        source.is_development AS is_from_development, source.age AS source_age,
        m.merge_sha IS NOT NULL AS is_marked, coalesce(m.by_name, false) AS is_marked_by_name,
        coalesce(o.is_on_older, false) OR (source.age > b.age AND source.package = b.package) AS is_on_older,
        (p.branch IS NOT NULL AND v.verdict <> 'covered') OR (v.reason = 'partial' AND v.hunks_applied > 0
            AND (cardinality(v.missing_commits) > 0 OR v.hunks_lacking_exactly >= $left_out_share * v.hunks))
            AS is_partly_backported,
        v.has_named_cause OR u.branch IS NOT NULL AS has_cause, l.likelihood, l.likelihood_why,
        coalesce(l.is_likely AND NOT (b.is_trunk OR f.is_chore OR f.is_scripts OR f.is_bundle), false) AS is_likely,
        CASE
            WHEN b.is_trunk AND NOT source.is_upstream THEN NULL
            WHEN f.fix_signal IN ('fix_title', 'fix_fragment') THEN coalesce(u.follows_sha, v.old_lines_written_by)
            ELSE u.follows_sha
        END AS follows_sha,
        coalesce(
            CASE WHEN NOT b.is_trunk OR source.is_upstream THEN v.stated_trunk_revert_sha END,
            CASE WHEN source.is_release THEN k.revert_sha END
        ) AS trunk_revert_sha,
        d.mark AS declined, coalesce(k.is_open, false) AS is_open_on_trunk, k.twin_sha
    FROM (policies source JOIN signals f ON f.source_branch = source.branch)
    JOIN (policies b JOIN judgements v ON v.branch = b.branch) ON v.merge_sha = f.merge_sha
    LEFT JOIN marked_branches m ON m.merge_sha = v.merge_sha AND m.branch = v.branch
    LEFT JOIN seen_elsewhere o ON o.merge_sha = v.merge_sha AND o.branch = v.branch
    LEFT JOIN backported_parts p ON p.fix_sha = f.fix_sha AND p.branch = v.branch
    LEFT JOIN likelihoods l ON l.merge_sha = v.merge_sha
    LEFT JOIN follow_ups u ON u.merge_sha = v.merge_sha AND u.branch = v.branch
    LEFT JOIN on_trunk k ON k.merge_sha = v.merge_sha
    LEFT JOIN declined_branches d ON d.merge_sha = v.merge_sha AND d.branch = v.branch
),
with_why AS (
    SELECT *,
        CASE
            WHEN is_security THEN 'security'
            WHEN is_trunk AND NOT (is_from_development OR is_from_upstream) THEN 'branch_only'
            WHEN is_trunk AND is_from_development THEN coalesce(fix_signal, 'change')
            WHEN is_marked THEN 'marked'
            -- A branch that inherited a change and took it out has made up its mind.
            WHEN is_on_older AND NOT (is_ancestor AND reason = 'backport_reverted') THEN 'on_older_branch'
            WHEN follows_sha IS NOT NULL THEN 'follow_up'
            WHEN is_partly_backported AND fix_signal IS NOT NULL AND (fix_signal <> 'fix_text' OR is_rest_a_fix)
                THEN 'partly_backported'
            WHEN fix_signal IS NOT NULL THEN fix_signal
            WHEN has_named_cause THEN 'fix_text'
            WHEN is_likely THEN 'likely'
            ELSE 'change'
        END AS why
    FROM facts
)
SELECT *,
    CASE
        -- An inferred policy is a guess, and a guess does not silence a mark.
        WHEN policy = 'security'
            AND NOT (is_security OR is_marked_by_name OR (is_marked AND (is_on_older OR is_policy_inferred)))
            THEN 'other'
        WHEN trunk_revert_sha IS NOT NULL AND verdict <> 'covered' THEN 'other'
        WHEN why IN ('security', 'marked') THEN 'wanted'
        WHEN NOT touches_source OR (is_taken_back AND NOT is_from_trunk) THEN 'other'
        WHEN is_tooling THEN CASE WHEN fix_signal IS NOT NULL THEN 'unmarked' ELSE 'other' END
        WHEN NOT is_downstream AND verdict = 'gap' AND reason IN ('fix_absent', 'code_diverged', 'partial')
            AND NOT has_same_code
            THEN CASE WHEN fix_signal IS NOT NULL THEN 'unmarked' ELSE 'other' END
        -- A branch takes chores to keep its build going, and a part of a feature or a bundle to support a fix.
        WHEN (is_chore AND fix_signal IS NULL) OR (is_bundle AND fix_signal IS DISTINCT FROM 'fix_title') THEN 'other'
        WHEN why = 'on_older_branch' AND reason = 'partial' AND fix_signal IS NULL THEN 'other'
        WHEN why IN ('on_older_branch', 'follow_up', 'branch_only', 'partly_backported') THEN 'wanted'
        WHEN fix_signal IS NOT NULL OR has_named_cause OR is_likely THEN 'unmarked'
        ELSE 'other'
    END AS tier
FROM with_why;
