-- Adds the pairs whose verdict may change the tier of a wanted pair. A fix is judged on the trunk if it was made elsewhere,
-- and on the branches that may have a backport of it. Wherever one change of a fix is judged, so are the others.
--
-- takes: all_pairs (the name of the stage to make)
-- needs: wanted_pairs, signals, policies, hints
-- gives: {{all_pairs}} (one row for each change and branch that needs a verdict)

CREATE TEMP TABLE {{all_pairs}} AS
WITH
wanted AS (SELECT DISTINCT s.fix_sha, p.branch FROM signals s JOIN wanted_pairs p ON p.merge_sha = s.merge_sha),
supporting AS (
    SELECT s.fix_sha, h.branch FROM signals s JOIN hints h ON h.merge_sha = s.merge_sha
    WHERE h.has_copy AND h.branch <> s.source_branch
    UNION ALL
    SELECT s.fix_sha, b.branch FROM (SELECT branch FROM policies WHERE is_trunk) b CROSS JOIN signals s
),
judged AS (
    SELECT fix_sha, branch FROM wanted
    UNION
    SELECT s.fix_sha, s.branch FROM (SELECT DISTINCT fix_sha FROM wanted) w JOIN supporting s ON s.fix_sha = w.fix_sha
)
SELECT merge_sha, branch FROM wanted_pairs
UNION
SELECT s.merge_sha, j.branch FROM signals s JOIN judged j ON j.fix_sha = s.fix_sha AND j.branch <> s.source_branch;
