-- `ops/backport_gaps.sql`, with every row read from the ledger.
--
-- needs: listed_pairs, $has_mirror
-- gives: untried_picks (one row for each listed gap whose cherry-pick is not stored)

-- include: ledger/report_range.sql
-- include: backports/listing.sql (rows = verdicts)

CREATE TEMP TABLE untried_picks WITH (role = 'miss') AS
SELECT v.merge_sha FROM listed_pairs p JOIN verdicts v ON v.merge_sha = p.merge_sha AND v.branch = p.branch
WHERE $has_mirror AND p.tries_pick AND p.verdict = 'gap' AND NOT v.is_tried;

-- include: ledger/report.sql
-- include: ledger/remarks.sql
-- include: backports/skipped.sql (rows = listed_pairs)
-- include: backports/presentation.sql
