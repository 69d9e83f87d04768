-- The branches that may have a change. One whose last commit is well before the change has it only by its own commits.
--
-- needs: originals, policies, $grace
-- gives: pairs (one row for each named change and such branch)

CREATE TEMP TABLE pairs AS
SELECT DISTINCT c.merge_sha, b.branch
FROM policies b JOIN originals c ON b.tip_at >= c.merged_at - $grace OR reaches(b.reach, c.ordinal);
