-- One fix on each release branch, with the evidence hunk by hunk.
--
-- needs: policies, reported_branches, originals, tiered_verdicts, report, edits, findings
-- needs: $branch, $depth, $copied_share
-- gives: pairs (one row for each named fix and branch to judge)
-- gives: listed_rows (one row for each fix and branch to report: all of them)
-- gives: result (one row for each fix and branch)

-- include: backports/policies.sql
-- include: backports/reported_branches.sql
-- include: backports/named.sql
-- include: backports/evidence.sql
-- include: backports/verdicts.sql
-- include: backports/tiers.sql
-- include: backports/report.sql
-- include: backports/no_branches_note.sql

-- A fix of the trunk is judged on the trunk itself only if the caller names that branch.
CREATE TEMP TABLE pairs AS
SELECT c.merge_sha, b.branch
FROM (SELECT DISTINCT merge_sha FROM originals) o
JOIN pr_history c ON c.merge_sha = o.merge_sha
JOIN reported_branches b ON NOT (b.is_trunk AND b.branch = c.branch) OR cardinality($branch) > 0;

CREATE TEMP TABLE listed_rows AS SELECT *, true AS tries_pick, true AS traces_conflicts FROM tiered_verdicts;

CREATE TEMP TABLE epistemic WITH (role = 'epistemic') AS
SELECT
    CASE WHEN bool_and(exact) THEN 'exact' WHEN $depth = 'symbol' THEN 'lower_bound' ELSE 'heuristic' END AS epistemic
FROM report;

CREATE TEMP TABLE notes_eol WITH (role = 'notes') AS
SELECT concat('Left out as end-of-life: ', string_agg(branch, ', ' ORDER BY age), '. Ask for one with --branch.') AS note
FROM policies WHERE policy = 'eol' AND cardinality($branch) = 0 HAVING count(*) > 0;

WITH
hunk_evidence AS (
    SELECT f.merge_sha, f.branch, array_agg(named_struct(
        'path', e.path, 'line', e.new_start, 'symbol', e.symbol, 'finding', f.finding,
        'branch_path', f.path, 'branch_line', f.line, 'exact', f.exact,
        'context', f.context, 'removed', f.removed, 'added', f.added,
        'made_by',
            CASE WHEN f.finding IN ('applied', 'rewritten') AND f.share_applied >= $copied_share THEN f.applied_by END,
        'introduced_by', f.introduced_by, 'hunk', e.hunk
    ) ORDER BY f.edit) AS evidence
    FROM edits e JOIN findings f ON f.edit = e.edit
    GROUP BY f.merge_sha, f.branch
)
SELECT r.*, x.evidence
FROM policies p
JOIN report r ON r.branch = p.branch
LEFT JOIN hunk_evidence x ON x.merge_sha = r.merge_sha AND x.branch = r.branch
ORDER BY r.merged_at DESC, r.merge_sha, p.age;
