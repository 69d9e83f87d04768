-- Turns the report on one fix into the answer of `backport-gap`, with the text of each hunk in its evidence.
--
-- takes: findings (a stage with the `evidence` for each fix and branch)
-- needs: originals, report, {{findings}}, policies, $branch, $depth
-- gives: result (one row for each fix and branch)

-- include: backports/no_branches_note.sql

CREATE TEMP TABLE epistemic WITH (role = 'epistemic') AS
SELECT
    CASE WHEN bool_and(exact) THEN 'exact' WHEN $depth = 'symbol' THEN 'lower_bound' ELSE 'heuristic' END AS epistemic
FROM report;

CREATE TEMP TABLE notes_eol WITH (role = 'notes') AS
SELECT concat('Left out as end-of-life: ', string_agg(branch, ', ' ORDER BY age), '. Ask for one with --branch.') AS note
FROM policies WHERE policy = 'eol' AND cardinality($branch) = 0 HAVING count(*) > 0;

-- With the branch, the year and the path, the scan skips most files and pages.
CREATE TEMP TABLE shown_files AS
SELECT DISTINCT o.merge_sha, o.branch, o.year, f.e['path'] AS path
FROM originals o JOIN (SELECT merge_sha, unnest(evidence) AS e FROM {{findings}}) f ON f.merge_sha = o.merge_sha;

CREATE TEMP TABLE fix_hunks AS
SELECT h.merge_sha, h.path, h.new_start, h.hunk
FROM shown_files f JOIN hunks h ON h.branch = f.branch AND h.year = f.year AND h.path = f.path AND h.merge_sha = f.merge_sha;

WITH
shown AS (
    SELECT f.merge_sha, f.branch, array_agg(named_struct(
        'path', CAST(e['path'] AS VARCHAR), 'line', e['line'], 'symbol', CAST(e['symbol'] AS VARCHAR), 'finding', e['finding'],
        'branch_path', CAST(e['branch_path'] AS VARCHAR), 'branch_line', e['branch_line'], 'exact', e['exact'],
        'context', e['context'], 'removed', e['removed'], 'added', e['added'], 'made_by', CAST(e['made_by'] AS VARCHAR),
        'introduced_by', CAST(e['introduced_by'] AS VARCHAR), 'hunk', h.hunk
    ) ORDER BY e['path'], e['line']) AS evidence
    FROM (SELECT merge_sha, branch, unnest(evidence) AS e FROM {{findings}}) f
    LEFT JOIN fix_hunks h ON h.merge_sha = f.merge_sha AND h.path = e['path'] AND h.new_start = e['line']
    GROUP BY f.merge_sha, f.branch
)
SELECT r.*, x.evidence
FROM policies p
JOIN report r ON r.branch = p.branch
LEFT JOIN shown x ON x.merge_sha = r.merge_sha AND x.branch = r.branch
ORDER BY r.merged_at DESC, r.merge_sha, p.age;
