-- The pairs that `backport-gap` lists, with what the ledger has of each.
--
-- needs: wanted_pairs
-- gives: listed_pairs (one row for each named fix and branch; `verdict` is null if the ledger lacks it)

-- include: ledger/policies.sql
-- include: backports/branch_names.sql
-- include: backports/reported_branches.sql
-- include: backports/named.sql
-- include: backports/originals.sql (named = named_changes)
-- include: backports/fix_pairs.sql

CREATE TEMP TABLE listed_pairs AS
SELECT p.merge_sha, p.branch, v.verdict, v.reason, v.is_tried, v.evidence, true AS tries_pick, true AS traces_conflicts
FROM wanted_pairs p LEFT JOIN verdicts v ON v.merge_sha = p.merge_sha AND v.branch = p.branch;
