-- Which release branches lack which fixes, judged now. `ledger/backport_gaps.sql` reads the same from the ledger.

-- include: backports/judged_range.sql
-- include: backports/listed_rows.sql
-- include: backports/remarks.sql
-- include: backports/skipped.sql (rows = listed_pairs)
-- include: backports/presentation.sql
