-- `ops/backport_gap.sql`, with the verdicts and tiers read from the ledger. It serves where one commit of a change is named,
-- the stored dismissals are out of date, or a cherry-pick is not stored.
--
-- needs: listed_pairs
-- gives: unjudged_pairs (one row for each pair that the ledger lacks)

-- include: ledger/named_pairs.sql

CREATE TEMP TABLE unjudged_pairs WITH (role = 'miss') AS SELECT merge_sha FROM listed_pairs WHERE verdict IS NULL;

-- include: ledger/tiered_rows.sql (pairs = wanted_pairs)
-- include: backports/fix_rows.sql (rows = tiered_rows)
-- include: backports/fix_presentation.sql (findings = listed_pairs)
