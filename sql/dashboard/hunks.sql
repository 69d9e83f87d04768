-- The ledger's evidence on the open cells of the matrix, with the text of each hunk. Only the static report runs this.
--
-- gives: result (one row for each open fix and branch on which the ledger agrees with the report)

WITH
findings AS (
    SELECT v.merge_sha, v.branch, unnest(v.evidence) AS e
    FROM backport_gaps(scope => 'fixes') g
    JOIN verdicts v ON v.merge_sha = g.merge_sha AND v.branch = g.branch AND v.reason = g.reason
        AND v.hunks_applied = g.hunks_applied AND v.hunks_lacking = g.hunks_lacking
    WHERE g.verdict IN ('gap', 'unknown', 'pending') AND g.dismissed IS NULL
)
SELECT
    f.merge_sha, f.branch,
    array_agg(named_struct(
        'path', arrow_cast(e['path'], 'Utf8'), 'finding', arrow_cast(e['finding'], 'Utf8'),
        'branch_path', arrow_cast(e['branch_path'], 'Utf8'), 'branch_line', e['branch_line'], 'hunk', arrow_cast(h.hunk, 'Utf8')
    ) ORDER BY e['path'], e['line']) AS evidence
FROM findings f LEFT JOIN hunks h ON h.merge_sha = f.merge_sha AND h.path = e['path'] AND h.new_start = e['line']
GROUP BY f.merge_sha, f.branch ORDER BY f.merge_sha, f.branch;
