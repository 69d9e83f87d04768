-- `ops/backport_plan.sql`, with the verdicts and tiers read from the ledger.

-- include: ledger/tiered_range.sql
-- include: plans/listed_fixes.sql
-- include: plans/presentation.sql
