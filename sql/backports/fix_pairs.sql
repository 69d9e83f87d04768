-- The pairs that `backport-gap` lists. A fix of the trunk is listed on the trunk itself only if the caller names that branch.
--
-- needs: originals, reported_branches, $branch
-- gives: wanted_pairs (one row for each named fix and branch)

CREATE TEMP TABLE wanted_pairs AS
SELECT DISTINCT o.merge_sha, b.branch
FROM originals o CROSS JOIN reported_branches b WHERE NOT (b.is_trunk AND b.branch = o.branch) OR cardinality($branch) > 0;
