-- One fix on each release branch, with the evidence hunk by hunk.

-- include: backports/policies.sql
-- include: backports/named.sql

CREATE TEMP TABLE pairs AS
SELECT c.merge_sha, b.branch
FROM (SELECT DISTINCT merge_sha FROM originals) o
JOIN pr_history c ON c.merge_sha = o.merge_sha
JOIN reported_branches b ON NOT (b.is_trunk AND b.branch = c.branch) OR cardinality($branch) > 0;

-- include: backports/verdicts.sql
-- include: backports/tiers.sql

CREATE TEMP TABLE chosen AS SELECT *, true AS is_tried, true AS is_traced FROM tiered;

-- include: backports/report.sql

CREATE TEMP TABLE epistemic AS
SELECT CASE WHEN bool_and(exact) THEN 'exact' WHEN $depth = 'symbol' THEN 'lower_bound' ELSE 'heuristic' END AS epistemic
FROM report;

CREATE TEMP TABLE notes AS
SELECT DISTINCT 'What was named is a backport, so this is about its original.' AS note FROM originals WHERE is_by_backport
UNION ALL
SELECT 'No release branch was found. Name them with `prlake ingest <clone> --branch GLOB`.'
FROM (SELECT count(*) AS branches FROM policies WHERE NOT is_trunk) WHERE branches = 0
UNION ALL
SELECT concat('Left out as end-of-life: ', string_agg(branch, ', ' ORDER BY age), '. Ask for one with --branch.')
FROM policies WHERE policy = 'eol' AND cardinality($branch) = 0 HAVING count(*) > 0;

WITH
explained AS (
    SELECT f.merge_sha, f.branch, array_agg(named_struct(
        'path', e.path, 'line', e.new_start, 'symbol', e.symbol, 'finding', f.finding,
        'branch_path', f.path, 'branch_line', f.line, 'exact', f.exact,
        'context', f.context, 'removed', f.removed, 'added', f.added,
        'made_by', CASE WHEN f.finding IN ('applied', 'rewritten') AND f.made >= 0.6 THEN f.made_by END,
        'introduced_by', f.introduced_by, 'hunk', e.hunk
    ) ORDER BY f.edit) AS evidence
    FROM edits e JOIN findings f ON f.edit = e.edit
    GROUP BY f.merge_sha, f.branch
)
SELECT r.*, x.evidence
FROM policies p
JOIN report r ON r.branch = p.branch
LEFT JOIN explained x ON x.merge_sha = r.merge_sha AND x.branch = r.branch
ORDER BY r.merged_at DESC, r.merge_sha, p.age;
