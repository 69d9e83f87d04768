-- One fix on each release branch, with the evidence hunk by hunk.
--
-- needs: policies, reported_branches, originals, named_parts, signals, hints, tiered_verdicts, commit_verdicts
-- needs: report, edits, findings, $branch, $depth, $copied_share
-- gives: pairs (one row for each named fix and branch to judge)
-- gives: listed_rows (one row for each fix and branch to report: all of them)
-- gives: result (one row for each fix and branch)

-- include: backports/policies.sql
-- include: backports/reported_branches.sql
-- include: backports/named.sql
-- include: backports/hints.sql
-- include: backports/evidence.sql
-- include: backports/verdicts.sql
-- include: backports/commit_verdicts.sql
-- include: backports/bundles.sql
-- include: backports/marks.sql
-- include: backports/dismissals.sql
-- include: backports/causes.sql
-- include: backports/tiers.sql
-- include: backports/report.sql
-- include: backports/no_branches_note.sql
-- include: backports/named_part_note.sql

-- A fix of the trunk is judged on the trunk itself only if the caller names that branch. As in the report, it is also
-- judged where the result may change its tier.
CREATE TEMP TABLE pairs AS
SELECT s.merge_sha, b.branch
FROM signals s CROSS JOIN policies b
LEFT JOIN reported_branches r ON r.branch = b.branch
LEFT JOIN hints h ON h.merge_sha = s.merge_sha AND h.branch = b.branch
WHERE CASE
    WHEN b.is_trunk THEN b.branch <> s.source_branch OR (r.branch IS NOT NULL AND cardinality($branch) > 0)
    ELSE r.branch IS NOT NULL OR h.has_copy
END;

-- If one commit of several was named, the verdict is its own.
CREATE TEMP TABLE listed_rows AS
SELECT
    v.* REPLACE (
        coalesce(c.verdict, v.verdict) AS verdict, coalesce(c.reason, v.reason) AS reason,
        v.exact AND coalesce(c.reason = v.reason, true) AS exact,
        CASE WHEN c.sha IS NULL THEN v.backport_sha ELSE c.backport_sha END AS backport_sha,
        CASE
            WHEN c.sha IS NULL THEN v.missing_commits
            WHEN c.verdict = 'gap' AND v.reason = 'partial' THEN [c.sha]
        END AS missing_commits,
        CASE WHEN c.sha IS NULL THEN v.open_security_commits END AS open_security_commits
    ),
    true AS tries_pick, true AS traces_conflicts
FROM tiered_verdicts v
LEFT JOIN (named_parts n JOIN commit_verdicts c ON c.sha = n.sha) ON c.merge_sha = v.merge_sha AND c.branch = v.branch
WHERE v.merge_sha IN (SELECT merge_sha FROM originals);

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
