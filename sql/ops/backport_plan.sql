-- The picks that close a branch's gaps, judged now. `ledger/backport_plan.sql` reads the verdicts from the ledger.

-- include: backports/judged_range.sql
-- include: plans/listed_fixes.sql
-- include: plans/presentation.sql
