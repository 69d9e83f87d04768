-- `ops/backport_gap.sql`, with every row read from the ledger.
--
-- needs: listed_pairs, originals, $has_mirror, $commit
-- gives: unstored_rows (one row for each pair that is not stored whole, and for a commit that is named alone)

-- include: ledger/named_pairs.sql

CREATE TEMP TABLE unstored_rows WITH (role = 'miss') AS
SELECT merge_sha FROM listed_pairs WHERE verdict IS NULL OR ($has_mirror AND verdict = 'gap' AND NOT is_tried)
UNION ALL
SELECT merge_sha FROM originals WHERE $commit IS NOT NULL AND sha <> merge_sha;

-- include: ledger/report.sql
-- include: backports/skipped.sql (rows = listed_pairs)
-- include: backports/fix_presentation.sql (findings = listed_pairs)
