-- `ops/backport_gaps.sql`, with the verdicts and tiers read from the ledger. It serves where the stored dismissals are out
-- of date, or a cherry-pick is not stored.

-- include: ledger/tiered_range.sql
-- include: backports/listed_rows.sql
-- include: ledger/remarks.sql
-- include: backports/skipped.sql (rows = listed_pairs)
-- include: backports/presentation.sql
