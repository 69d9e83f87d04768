-- Says which reports list each row. Each scope lists all that the one before does: `wanted`, `default`, `fixes`, `all`.
--
-- needs: tiered_verdicts, offers
-- gives: scoped_verdicts (one row for each of `tiered_verdicts`; the table `verdicts` describes the new columns)

CREATE TEMP TABLE scoped_verdicts AS
WITH
facts AS (
    SELECT
        v.* EXCLUDE (twin_sha), o.branch IS NOT NULL AS is_listable, o.is_followed, o.is_after_fork,
        v.verdict IN ('gap', 'unknown', 'pending') AS is_open,
        -- If the trunk has its own change for a fix that was made on a branch, that change's rows are listed instead.
        NOT v.is_from_trunk AND NOT v.is_open_on_trunk AS is_settled_on_trunk,
        v.is_from_upstream AND NOT v.is_trunk AND NOT v.is_open_on_trunk AND v.twin_sha IS NOT NULL AS is_in_fork,
        CASE WHEN NOT (v.is_from_trunk OR v.is_open_on_trunk OR (v.is_from_upstream AND v.verdict = 'covered')) THEN v.twin_sha END
            AS twin_sha
    FROM offers o RIGHT JOIN tiered_verdicts v ON v.merge_sha = o.merge_sha AND v.branch = o.branch
)
SELECT *,
    CASE
        WHEN NOT is_listable THEN NULL
        WHEN is_in_fork AND tier <> 'wanted' THEN 'all'
        WHEN is_settled_on_trunk AND NOT is_from_upstream THEN
            CASE WHEN why IN ('security', 'marked') AND tier = 'wanted' AND hunks_lacking > 0 AND is_open THEN 'wanted' END
        WHEN NOT is_downstream THEN
            CASE
                WHEN is_open AND tier = 'wanted' THEN 'wanted'
                WHEN is_open AND tier = 'unmarked' AND why = 'branch_only' THEN 'default'
            END
        WHEN tier = 'wanted' THEN 'wanted'
        -- A warning: the branch still has a fix that the trunk has reverted.
        WHEN trunk_revert_sha IS NOT NULL AND verdict = 'covered' THEN 'default'
        WHEN tier = 'unmarked' AND ((is_newest AND is_offered) OR (has_cause AND is_open)) THEN 'default'
        WHEN tier = 'unmarked' THEN 'fixes'
        ELSE 'all'
    END AS scope,
    CASE
        WHEN NOT (is_downstream AND verdict = 'gap' AND tier = 'other' AND policy = 'active' AND NOT touches_source) THEN NULL
        WHEN is_on_older THEN 'wanted'
        WHEN fix_signal IS NOT NULL THEN CASE WHEN is_newest THEN 'default' ELSE 'fixes' END
    END AS scope_with_source
FROM facts;
