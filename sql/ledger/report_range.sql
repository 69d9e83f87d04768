-- The branches and the time range of a report, if the ledger covers them.
--
-- needs: reported_branches, time_range
-- gives: uncovered_branches (one row for each branch of which the ledger lacks a part)

-- include: ledger/policies.sql
-- include: backports/branch_names.sql
-- include: backports/skipped_trunk.sql
-- include: backports/reported_branches.sql
-- include: backports/time_range.sql

CREATE TEMP TABLE uncovered_branches WITH (role = 'miss') AS
SELECT b.branch FROM time_range t CROSS JOIN reported_branches b
WHERE b.judged_since IS NULL OR b.judged_since > t.inherited_since;
