-- Makes the report on one fix from its verdicts.
--
-- takes: rows (a stage with rows of `tiered_verdicts`, those of `wanted_pairs` among them)
-- needs: wanted_pairs, named_verdicts
-- gives: listed_rows (one row for each of `wanted_pairs`)

-- include: backports/dismissals.sql (rows = {{rows}}, to = dismissed_verdicts)
-- include: backports/named_verdicts.sql (rows = dismissed_verdicts)

CREATE TEMP TABLE listed_rows AS
SELECT v.*, true AS tries_pick, true AS traces_conflicts
FROM wanted_pairs p JOIN named_verdicts v ON v.merge_sha = p.merge_sha AND v.branch = p.branch;

-- include: backports/report.sql
-- include: backports/skipped.sql (rows = listed_rows)
