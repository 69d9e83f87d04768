-- `backports/remarks.sql`, as the ledger stored it.
--
-- gives: branch_remarks (one row for each branch)

CREATE TEMP TABLE branch_remarks AS SELECT branch, unreleased_changes, unjudged_note FROM branch_policies;
