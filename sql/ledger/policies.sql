-- The branches, as the ledger stored them.
--
-- gives: policies (one row for each branch, the trunk included)

-- include: backports/line_tags.sql (branches = policies)

CREATE TEMP TABLE policies AS SELECT * EXCLUDE (repo, unreleased_changes, unjudged_note) FROM branch_policies;
