-- Chooses what a report judges: every change in its time range, and the older ones that may be wanted and still open.
--
-- needs: time_range, policies, reported_branches, signals, contained_changes, hints, recorded_hints, marked_branches, $window
-- gives: considered_changes (one row for each change since the oldest maintained branch was cut, or in the time range)
-- gives: listable_pairs (one row for each change and reported branch that the report may list)
-- gives: pairs (one row for each change and branch to judge)

-- A branch's own backports and reverts are no fixes for other branches. The rows of their originals stand for them.
CREATE TEMP TABLE considered_changes AS
WITH
start AS (
    SELECT min(since) AS since FROM (
        SELECT since FROM time_range
        UNION ALL
        SELECT cut_at - $window FROM policies
        WHERE NOT is_trunk AND (policy <> 'eol' OR branch IN (SELECT branch FROM reported_branches))
    )
),
copies AS (
    SELECT merge_sha FROM links
    WHERE kind IN ('backport_of', 'reverts') AND evidence <> 'same_subject' AND target_merge_sha IS NOT NULL
        AND branch IN (SELECT branch FROM policies WHERE NOT is_trunk)
)
SELECT c.merge_sha FROM copies o RIGHT ANTI JOIN (start s JOIN pr_history c ON c.merged_at >= s.since)
    ON c.merge_sha = o.merge_sha;

CREATE TEMP TABLE listable_pairs AS
WITH
oldest_copies AS (
    SELECT h.merge_sha, max(b.age) AS age FROM policies b JOIN hints h ON h.branch = b.branch AND h.has_copy
    GROUP BY h.merge_sha
),
-- The trunk has the very same change, and the rows of that one stand for it.
copied_to_trunk AS (
    SELECT DISTINCT s.merge_sha
    FROM (SELECT branch FROM policies WHERE is_trunk) b
    JOIN signals twin ON twin.source_branch = b.branch
    JOIN recorded_hints h ON h.sha = twin.merge_sha AND h.is_identical
    JOIN signals s ON s.merge_sha = h.merge_sha AND s.files = twin.files
    LEFT ANTI JOIN contained_changes k ON k.merge_sha = s.merge_sha AND k.branch = b.branch
),
offered AS (
    SELECT
        s.merge_sha, s.fix_sha, b.branch, s.merged_at >= t.since AS is_recent, s.touches_source,
        s.is_security OR m.branch IS NOT NULL AS is_asked_for,
        -- An inherited fix can be lost only to a revert or a merge, so it is checked only from the branch's cut on.
        k.branch IS NULL AS is_after_fork, b.is_trunk OR s.merged_at >= b.cut_at - $window AS is_after_cut,
        NOT b.is_trunk AND (source.is_trunk OR source.is_development OR b.parent = source.branch) AS is_downstream,
        -- A fix that was made on a branch is for the trunk and the newer branches too.
        b.age < source.age AND (b.is_trunk OR b.package = source.package) AND NOT source.is_development
            AND s.touches_source AND s.has_fix_subject AND c.merge_sha IS NULL AS is_upstream,
        source.policy <> 'eol' AS is_source_maintained,
        coalesce(h.is_settled, false) AS is_settled,
        h.branch IS NOT NULL OR coalesce(o.age > b.age AND k.branch IS NULL, false) AS has_hint
    FROM time_range t CROSS JOIN policies source
    JOIN reported_branches b ON b.branch <> source.branch
    JOIN signals s ON s.source_branch = source.branch
    LEFT JOIN contained_changes k ON k.merge_sha = s.merge_sha AND k.branch = b.branch AND k.has_merge
    LEFT JOIN copied_to_trunk c ON c.merge_sha = s.merge_sha
    LEFT JOIN marked_branches m ON m.merge_sha = s.merge_sha AND m.branch = b.branch
    LEFT JOIN hints h ON h.merge_sha = s.merge_sha AND h.branch = b.branch
    LEFT JOIN oldest_copies o ON o.merge_sha = s.merge_sha
)
SELECT merge_sha, branch
FROM (SELECT *, bool_or(has_hint) OVER (PARTITION BY fix_sha, branch) AS fix_has_hint FROM offered)
WHERE CASE
    WHEN is_asked_for AND (is_downstream OR touches_source) THEN is_recent OR is_after_fork OR is_after_cut OR has_hint
    WHEN is_downstream THEN is_recent OR (touches_source AND fix_has_hint AND NOT is_settled)
    ELSE is_upstream AND (is_recent OR (is_source_maintained AND NOT is_settled))
END;

-- Each of those fixes is also judged where the result may change its tier: on the trunk if it was made elsewhere, and
-- on the branches that may have a backport of it. So are the other changes of its pull request.
CREATE TEMP TABLE pairs AS
WITH
listable AS (
    SELECT s.merge_sha, s.source_branch
    FROM signals s WHERE s.fix_sha IN (SELECT o.fix_sha FROM listable_pairs p JOIN signals o ON o.merge_sha = p.merge_sha)
)
SELECT merge_sha, branch FROM listable_pairs
UNION
SELECT l.merge_sha, b.branch
FROM policies b JOIN listable l ON b.branch <> l.source_branch
LEFT JOIN hints h ON h.merge_sha = l.merge_sha AND h.branch = b.branch
WHERE b.is_trunk OR h.has_copy;
