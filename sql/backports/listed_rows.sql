-- Makes the rows of a report from the verdicts that it lists.
--
-- needs: listed_pairs, dismissed_verdicts
-- gives: listed_rows (one row for each fix and branch to list)

-- include: backports/listing.sql (rows = dismissed_verdicts)

CREATE TEMP TABLE listed_rows AS
SELECT v.*, p.tries_pick, p.traces_conflicts
FROM listed_pairs p JOIN dismissed_verdicts v ON v.merge_sha = p.merge_sha AND v.branch = p.branch;

-- include: backports/report.sql
