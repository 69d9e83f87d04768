-- Lists what became of each deciding hunk, as the evidence for a verdict.
--
-- needs: edits, findings, $copied_share
-- gives: hunk_findings (one row for each branch and each fix that has edits; `evidence` has no text of a hunk)

-- An `ORDER BY` in `array_agg` takes far more time and memory than sorting each list afterwards.
CREATE TEMP TABLE hunk_findings AS
SELECT f.merge_sha, f.branch, array_sort(array_agg(named_struct(
    'path', arrow_cast(e.path, 'Utf8'), 'line', e.new_start, 'symbol', arrow_cast(e.symbol, 'Utf8'),
    'finding', arrow_cast(f.finding, 'Utf8'), 'branch_path', arrow_cast(f.path, 'Utf8'), 'branch_line', f.line,
    'exact', f.exact, 'context', f.context, 'removed', f.removed, 'added', f.added,
    'made_by', arrow_cast(
        CASE WHEN f.finding IN ('applied', 'rewritten') AND f.share_applied >= $copied_share THEN f.applied_by END, 'Utf8'),
    'introduced_by', arrow_cast(f.introduced_by, 'Utf8')
))) AS evidence
FROM (SELECT edit, path, new_start, symbol FROM edits) e JOIN findings f ON f.edit = e.edit
GROUP BY f.merge_sha, f.branch;
