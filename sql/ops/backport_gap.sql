-- One fix on each release branch, with the evidence hunk by hunk.

-- include: backports/policies.sql

CREATE TEMP TABLE named AS
SELECT merge_sha, merge_sha AS sha FROM pr_history WHERE pr_number = $pr OR array_has(linked_issues, $issue)
UNION ALL
SELECT merge_sha, sha FROM commits WHERE starts_with(sha, lower($commit));

CREATE TEMP TABLE refuse_fix AS
SELECT
    CASE
        WHEN $pr IS NOT NULL THEN concat('no merged pull request #', $pr, ' is in the lake; check the number, ingest again, or give --commit')
        WHEN $issue IS NOT NULL THEN concat('no change in the lake says that it closes issue #', $issue, '; give --pr or --commit')
        WHEN matches = 0 THEN concat('no ingested branch has a commit ', $commit, '; check the id, or ingest again')
        ELSE concat(matches, ' commits start with ', $commit, '; give more of the id')
    END AS message
FROM (SELECT count(*) AS matches FROM named)
WHERE matches = 0 OR (matches > 1 AND $commit IS NOT NULL);

-- A backport stands for the change of the trunk that it copies.
CREATE TEMP TABLE originals AS
WITH
trunk AS (SELECT branch FROM policies WHERE is_trunk),
backported AS (
    SELECT l.sha, l.merge_sha, l.target_merge_sha
    FROM trunk t JOIN pr_history c ON c.branch = t.branch JOIN links l ON l.target_merge_sha = c.merge_sha
    WHERE l.kind = 'backport_of' AND l.evidence <> 'same_subject' AND l.branch <> t.branch
)
SELECT DISTINCT coalesce(b.target_merge_sha, n.merge_sha) AS merge_sha, b.target_merge_sha IS NOT NULL AS is_by_backport
FROM named n LEFT JOIN backported b ON b.merge_sha = n.merge_sha AND (b.sha = n.sha OR n.sha = n.merge_sha);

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
