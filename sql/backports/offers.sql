-- Says which branches each change is offered to, and so may be listed for. A report lists the offers in its time range,
-- and those that it follows however old they are, because they may be wanted and still open.
--
-- needs: policies, reported_branches, followed_start, signals, contained_changes, hints, recorded_hints
-- needs: marked_branches, $days
-- gives: offers (one row for each change and reported branch that a report may list)

-- include: backports/followed_start.sql
-- include: backports/contained.sql

CREATE TEMP TABLE offers AS
WITH
oldest_copies AS (
    SELECT h.merge_sha, max(b.age) AS age FROM policies b JOIN hints h ON h.branch = b.branch AND h.has_copy
    GROUP BY h.merge_sha
),
-- The trunk has the very same change, and the rows of that one stand for it.
copied_to_trunk AS (
    SELECT DISTINCT s.merge_sha
    FROM (SELECT branch FROM policies WHERE is_trunk) b
    JOIN signals s ON s.source_branch <> b.branch
    JOIN recorded_hints h ON h.merge_sha = s.merge_sha AND h.is_identical
    JOIN pr_history twin ON twin.merge_sha = h.sha AND twin.branch = b.branch AND twin.files = s.files
    LEFT ANTI JOIN contained_changes k ON k.merge_sha = s.merge_sha AND k.branch = b.branch
),
facts AS (
    SELECT
        s.merge_sha, s.fix_sha, b.branch, s.merged_at, s.touches_source,
        coalesce(s.merged_at >= t.since, false) OR source.is_upstream AS may_be_followed,
        -- A fork is told of all that it has not merged from its upstream, however old.
        source.is_upstream AND k.branch IS NULL AS is_new_upstream,
        s.ordinal > b.fork_ordinal AS is_after_fork,
        s.is_security OR m.branch IS NOT NULL AS is_asked_for,
        -- An inherited fix can be lost only to a revert or a merge, so it is checked only from the branch's cut on.
        k.branch IS NULL OR (b.is_trunk AND NOT source.is_upstream) OR s.merged_at >= b.cut_at - $days AS may_be_lacking,
        source.is_upstream OR (NOT b.is_trunk AND (source.is_trunk OR source.is_development OR b.parent = source.branch))
            AS is_downstream,
        -- A fix that was made on a branch is for the trunk and the newer branches too.
        b.age < source.age AND (b.is_trunk OR b.package = source.package) AND NOT source.is_development
            AND s.touches_source AND s.has_fix_subject AND c.merge_sha IS NULL AS is_for_newer,
        source.policy <> 'eol' AS is_source_maintained,
        coalesce(h.is_settled, false) AS is_settled,
        h.branch IS NOT NULL OR coalesce(o.age > b.age AND k.branch IS NULL, false) AS has_hint
    FROM followed_start t CROSS JOIN policies source
    JOIN reported_branches b ON b.branch <> source.branch
    JOIN signals s ON s.source_branch = source.branch
    LEFT JOIN contained_changes k ON k.merge_sha = s.merge_sha AND k.branch = b.branch AND k.has_merge
    LEFT JOIN copied_to_trunk c ON c.merge_sha = s.merge_sha
    LEFT JOIN marked_branches m ON m.merge_sha = s.merge_sha AND m.branch = b.branch
    LEFT JOIN hints h ON h.merge_sha = s.merge_sha AND h.branch = b.branch
    LEFT JOIN oldest_copies o ON o.merge_sha = s.merge_sha
)
SELECT
    merge_sha, branch, merged_at, is_after_fork OR is_new_upstream AS is_after_fork,
    is_new_upstream OR coalesce(may_be_followed AND CASE
        WHEN is_asked_for AND (is_downstream OR touches_source) THEN may_be_lacking OR has_hint
        WHEN is_downstream THEN touches_source AND fix_has_hint AND NOT is_settled
        ELSE is_source_maintained AND NOT is_settled
    END, false) AS is_followed
FROM (SELECT *, bool_or(has_hint) OVER (PARTITION BY fix_sha, branch) AS fix_has_hint FROM facts)
WHERE (is_asked_for AND touches_source) OR is_downstream OR is_for_newer;
