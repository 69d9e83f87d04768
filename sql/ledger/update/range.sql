-- The time that the ledger covers.
--
-- needs: policies, followed_start, $days
-- gives: reported_branches (the row of `policies` for each maintained branch)
-- gives: ledger_range (one row, with the start of each span below)

-- include: backports/followed_start.sql

-- A change of the trunk this recent is judged on every maintained branch, even one that inherited it. It is a little over
-- a year, so that a year's report is covered however it counts.
SET fully_judged_age = INTERVAL '370 days';

-- The cherry-pick of a change this recent is tried whatever its tier, since people ask about new changes one by one.
SET always_tried_age = INTERVAL '30 days';

CREATE TEMP TABLE reported_branches AS SELECT * FROM policies WHERE policy IN ('active', 'security');

CREATE TEMP TABLE ledger_range AS
SELECT
    least(f.since, p.as_of - $fully_judged_age, p.as_of - $days) AS since,
    least(p.as_of - $fully_judged_age, p.as_of - $days) AS fully_judged_since,
    p.as_of - $days AS reported_since, p.as_of - $always_tried_age AS always_tried_since
FROM followed_start f CROSS JOIN policies p WHERE p.is_trunk;
