-- Says which branches contain the commits of each change.
--
-- needs: policies, signals
-- gives: contained_changes (one row for each of those and each branch that has its commits, or even `has_merge`)

-- A branch's `reach` is long where branches merge into each other, so it is tested here once and not copied into rows.
CREATE TEMP TABLE contained_changes AS
SELECT merge_sha, branch, bool_or(is_merge) AS has_merge
FROM policies b JOIN (
    SELECT merge_sha, ordinal, true AS is_merge FROM signals
    UNION ALL
    SELECT merge_sha, head_ordinal, false FROM signals WHERE head_ordinal IS NOT NULL
) s ON reaches(b.reach, s.ordinal)
GROUP BY merge_sha, branch;
