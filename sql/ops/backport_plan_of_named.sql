-- The picks that bring named fixes to a branch, judged now. `ledger/backport_plan_of_named.sql` reads the verdicts from the
-- ledger.
--
-- needs: originals
-- gives: chosen_changes (one row for each named change)

-- include: backports/policies.sql
-- include: backports/reported_branches.sql
-- include: plans/named.sql

CREATE TEMP TABLE chosen_changes AS SELECT DISTINCT merge_sha FROM originals;

-- include: backports/signals.sql
-- include: backports/hints.sql
-- include: backports/supporting_pairs.sql (all_pairs = pairs)
-- include: backports/judgements.sql (judgements = judgements)
-- include: backports/likelihoods.sql
-- include: backports/tiers.sql
-- include: plans/named_fixes.sql (rows = tiered_verdicts)
-- include: plans/presentation.sql
