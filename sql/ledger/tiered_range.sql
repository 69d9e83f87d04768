-- `backports/judged_range.sql`, with the verdicts and tiers read from the ledger.
--
-- needs: time_range, reported_branches
-- gives: listable_pairs (one row for each change and branch that the report may list)

-- include: ledger/report_range.sql

CREATE TEMP TABLE listable_pairs AS
SELECT v.merge_sha, v.branch
FROM time_range t CROSS JOIN (SELECT branch FROM reported_branches) b JOIN verdicts v ON v.branch = b.branch
WHERE v.is_followed OR v.merged_at >= t.since;

-- include: ledger/tiered_rows.sql (pairs = listable_pairs)
-- include: backports/dismissals.sql (rows = tiered_rows, to = dismissed_verdicts)
