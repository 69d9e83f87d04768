-- One fix on each release branch, with the evidence hunk by hunk, judged now. `ledger/backport_gap.sql` reads the same
-- from the ledger.
--
-- needs: originals
-- gives: chosen_changes (one row for each named change)

-- include: backports/policies.sql
-- include: backports/reported_branches.sql
-- include: backports/named.sql
-- include: backports/originals.sql (named = named_changes)

CREATE TEMP TABLE chosen_changes AS SELECT DISTINCT merge_sha FROM originals;

-- include: backports/signals.sql
-- include: backports/hints.sql
-- include: backports/fix_pairs.sql
-- include: backports/supporting_pairs.sql (all_pairs = pairs)
-- include: backports/judgements.sql (judgements = judgements)
-- include: backports/hunk_findings.sql
-- include: backports/likelihoods.sql
-- include: backports/tiers.sql
-- include: backports/fix_rows.sql (rows = tiered_verdicts)
-- include: backports/fix_presentation.sql (findings = hunk_findings)
