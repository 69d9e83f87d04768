-- How well the `fixes` scope foretells what maintainers backport, from a change's own text alone.
-- Run it with `prlake sql --repo NAME --file benches/scope.sql`.
WITH
changes AS (
    SELECT DISTINCT g.merge_sha, g.fix_signal IS NOT NULL OR g.is_security AS is_in_scope
    FROM backport_gaps(scope => 'all', days => 730) g JOIN branches b ON b.branch = g.source_branch
    WHERE b.is_trunk AND g.touches_source
),
labelled AS (
    SELECT c.is_in_scope, b.merge_sha IS NOT NULL AS is_backported
    FROM changes c LEFT JOIN (SELECT DISTINCT merge_sha FROM backports) b ON b.merge_sha = c.merge_sha
)
SELECT is_backported, count(*) AS source_changes, round(100.0 * count(*) FILTER (WHERE is_in_scope) / count(*)) AS percent_in_scope
FROM labelled GROUP BY is_backported ORDER BY is_backported DESC;
