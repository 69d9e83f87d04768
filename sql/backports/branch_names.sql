-- The names of the project's own ingested branches.
--
-- gives: branch_names (one row, with the list that `branch_for` takes)

CREATE TEMP TABLE branch_names AS SELECT array_agg(branch) AS names FROM branches WHERE is_upstream IS NOT TRUE;
