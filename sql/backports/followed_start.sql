-- How far back a report follows the fixes that may be wanted: to shortly before the oldest maintained branch was cut.
--
-- needs: policies, reported_branches, $days
-- gives: followed_start (one row; `since` is null if there is no such branch)

CREATE TEMP TABLE followed_start AS
SELECT min(b.cut_at) - $days AS since
FROM reported_branches r RIGHT JOIN policies b ON b.branch = r.branch
WHERE b.is_release AND (b.policy <> 'eol' OR r.branch IS NOT NULL);
