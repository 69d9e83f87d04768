-- `ops/backport_plan_of_named.sql`, with the verdicts read from the ledger.
--
-- needs: wanted_pairs
-- gives: unjudged_pairs (one row for each pair that the ledger lacks)

-- include: ledger/policies.sql
-- include: backports/branch_names.sql
-- include: backports/reported_branches.sql
-- include: plans/named.sql

CREATE TEMP TABLE unjudged_pairs WITH (role = 'miss') AS
SELECT p.merge_sha FROM wanted_pairs p LEFT ANTI JOIN verdicts v ON v.merge_sha = p.merge_sha AND v.branch = p.branch;

-- include: plans/named_fixes.sql (rows = verdicts)
-- include: plans/presentation.sql
