-- The share of edits that the draft and a pull both make. Only the likeliest few of `overlaps` are compared.
--
-- needs: draft_hunks, draft_paths, overlaps, tip
-- gives: shared_edits (one row for each pull whose diff was read)

-- How many diffs are read. A merged one is in the lake. An unmerged one costs more: it is in the clone, if at all.
SET max_merged_diffs = 100;
SET max_unmerged_diffs = 10;
-- A draft counts as having at least this many edits, so that one shared line does not make a duplicate.
SET min_draft_edits = 3;

CREATE TEMP TABLE likeliest_pulls AS
SELECT o.id, o.merge_sha, o.year, o.head_sha
FROM (SELECT 1 FROM draft_hunks LIMIT 1) CROSS JOIN overlaps o WHERE o.shared_files > 0
QUALIFY row_number() OVER (PARTITION BY o.state = 'merged' ORDER BY o.path_share + o.relevance DESC, o.id)
    <= CASE WHEN o.state = 'merged' THEN $max_merged_diffs ELSE $max_unmerged_diffs END;

CREATE TEMP TABLE unmerged_hunks AS
SELECT l.id, unnest(diff_hunks(branch_diff(l.head_sha, t.tip_sha))) AS h
FROM tip t CROSS JOIN likeliest_pulls l WHERE l.head_sha IS NOT NULL;

CREATE TEMP TABLE shared_edits AS
WITH
draft_edits AS (SELECT DISTINCT unnest(edit_keys(hunk)) AS edit FROM draft_hunks),
pull_hunks AS (
    SELECT l.id, h.hunk
    FROM likeliest_pulls l
    JOIN (draft_paths d JOIN hunks h ON h.path = d.alias) ON h.year = l.year AND h.merge_sha = l.merge_sha
    UNION ALL
    SELECT id, h['hunk'] FROM unmerged_hunks
)
SELECT e.id, count(o.edit) / sqrt(count(*) * greatest(max(t.edits), $min_draft_edits)) AS edit_share
FROM (SELECT count(*) AS edits FROM draft_edits) t
CROSS JOIN (SELECT DISTINCT id, unnest(edit_keys(hunk)) AS edit FROM pull_hunks) e
LEFT JOIN draft_edits o ON o.edit = e.edit
GROUP BY e.id;
