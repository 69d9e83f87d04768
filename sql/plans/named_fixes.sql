-- Chooses the commits to pick for the fixes that the caller names. A named fix is planned whatever its tier.
--
-- takes: rows (the table `verdicts`, or a stage with its judgements)
-- needs: {{rows}}, wanted_pairs, originals
-- gives: planned_fixes (one row for each fix; `commits` is null if all of them are to be picked)

CREATE TEMP TABLE planned_fixes AS
WITH
-- Null where the whole change is named.
parts AS (
    SELECT merge_sha,
        CASE WHEN bool_and(coalesce(sha <> merge_sha, false)) THEN array_agg(arrow_cast(sha, 'Utf8')) END AS commits
    FROM originals GROUP BY merge_sha
),
named AS (
    SELECT v.merge_sha, v.verdict, v.backport_sha, v.missing_commits, v.commits AS verdicts, n.commits
    FROM wanted_pairs p JOIN {{rows}} v ON v.merge_sha = p.merge_sha AND v.branch = p.branch
    JOIN parts n ON n.merge_sha = v.merge_sha
),
covered AS (
    SELECT merge_sha, array_agg(arrow_cast(c['sha'], 'Utf8')) AS commits
    FROM (SELECT merge_sha, unnest(verdicts) AS c FROM named) WHERE c['verdict'] = 'covered' GROUP BY merge_sha
)
SELECT
    n.merge_sha, n.backport_sha,
    n.verdict = 'covered' OR (n.commits IS NOT NULL AND k.commits IS NOT NULL AND array_has_all(k.commits, n.commits)) AS is_covered,
    n.verdict = 'not_affected' AS is_unaffected,
    CASE
        WHEN n.commits IS NULL THEN CASE WHEN cardinality(n.missing_commits) > 0 THEN n.missing_commits END
        WHEN k.commits IS NULL THEN n.commits
        ELSE array_except(n.commits, k.commits)
    END AS commits
FROM named n LEFT JOIN covered k ON k.merge_sha = n.merge_sha;
