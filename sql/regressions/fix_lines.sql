-- The changes that wrote the lines which the fix changed, and those that a known fix names as its cause.
--
-- needs: fixes, given_fix, range_edits, $code_classes, $code_pattern
-- gives: traced_fix (the bug's own or borrowed fix, or no row)
-- gives: fix_files (one row for each file of that fix)
-- gives: ranges (one row for each run of lines to trace; `runs` counts them before the limit)
-- gives: mainline (one row for each change that came before the fix)
-- gives: fix_evidence (one row for each change and signal by which a fix points at it)

-- include: regressions/fixes.sql
-- include: history/trace.sql

-- Each run of lines is traced on its own, so only this many are. Source comes first, and then removed lines.
SET max_traced_ranges = 30;
-- This many edits of a range count. The last counts 1, and each one before it this share of the next.
SET max_edits_per_range = 4;
SET earlier_edit_share = 0.5;
-- What the lines beside an addition count, where lines that the fix removed count 1.
SET adjacent_lines_weight = 0.5;
-- What the word of a related issue's fix counts, where that of the bug's own or borrowed fix counts 1.
SET related_fix_weight = 0.5;

CREATE TEMP TABLE traced_fix AS SELECT * FROM fixes WHERE role <> 'related' LIMIT 1;

CREATE TEMP TABLE fix_files AS
SELECT f.path, coalesce(f.old_path, f.path) AS old_path, f.old_blob_id, f.class
FROM traced_fix x JOIN file_changes f ON f.year = x.year AND f.merge_sha = x.merge_sha
UNION ALL
SELECT path, path AS old_path, NULL, file_class(path)
FROM (SELECT unnest(files) AS path FROM given_fix WHERE merge_sha IS NULL);

-- Each run of lines that the fix removed. Where it only added, the line before and the line after.
CREATE TEMP TABLE ranges AS
WITH
fix_hunks AS (
    SELECT
        f.old_path, f.old_blob_id, f.class, h.old_start, h.old_lines, h.deletions,
        string_to_array(h.hunk, chr(10)) AS lines
    FROM (traced_fix x CROSS JOIN fix_files f)
    JOIN hunks h ON h.year = x.year AND h.merge_sha = x.merge_sha AND h.path = f.path
    WHERE f.old_blob_id IS NOT NULL AND h.kind IN ('code', 'import')
        AND array_has($code_classes, f.class) AND regexp_like(f.path, $code_pattern)
),
diff_lines AS (
    SELECT * EXCLUDE (lines), unnest(lines) AS text, unnest(range(cardinality(lines))) AS position FROM fix_hunks
),
-- `line` is the number in the old file. Edited lines with no unchanged line between them have the same `run`.
numbered AS (
    SELECT *, old_start - 1 + count(*) FILTER (WHERE left(text, 1) IN (' ', '-')) OVER hunk AS line,
        count(*) FILTER (WHERE left(text, 1) = ' ') OVER hunk AS run
    FROM diff_lines WINDOW hunk AS (PARTITION BY old_path, old_start ORDER BY position)
),
line_runs AS (
    SELECT old_path, old_blob_id, class, deletions > 0 AS is_removed, greatest(min(line), 1) AS start_line,
        least(max(line) + CAST(deletions = 0 AS BIGINT), max(old_start + old_lines - 1)) AS end_line
    FROM numbered WHERE left(text, 1) = CASE WHEN deletions > 0 THEN '-' ELSE '+' END
    GROUP BY old_path, old_blob_id, class, deletions, old_start, run
)
SELECT CAST(row_number() OVER (ORDER BY class <> 'source', is_removed DESC, old_path, start_line) AS BIGINT) AS range,
    CAST(NULL AS VARCHAR) AS name, class, old_path AS path, old_blob_id AS blob_id, start_line, end_line, is_removed,
    count(*) OVER () AS runs
FROM line_runs ORDER BY range LIMIT $max_traced_ranges;

CREATE TEMP TABLE mainline AS
SELECT c.merge_sha, c.ordinal
FROM traced_fix x JOIN pr_history c ON c.ordinal < x.ordinal AND is_ancestor(c.merge_sha, x.merge_sha);

CREATE TEMP TABLE fix_evidence AS
WITH
edits AS (
    SELECT s.merge_sha, r.path, r.is_removed,
        row_number() OVER (PARTITION BY s.range ORDER BY s.ordinal DESC) AS recency_rank
    FROM range_edits s JOIN ranges r ON r.range = s.range WHERE s.edit IN ('edited', 'extracted', 'replaced', 'added')
)
SELECT e.merge_sha, CASE WHEN x.role = 'own' THEN 'fix_lines' ELSE 'borrowed_fix' END AS signal,
    sum(
        CASE WHEN e.is_removed THEN 1 ELSE $adjacent_lines_weight END * power($earlier_edit_share, e.recency_rank - 1)
    ) AS value,
    concat(
        CASE WHEN bool_or(e.is_removed) THEN 'wrote lines that ' ELSE 'wrote lines beside those that ' END,
        x.name, ' changed in ', min(e.path), CASE WHEN x.role = 'borrowed' THEN concat(' for the like issue ', x.key) END
    ) AS why
FROM traced_fix x CROSS JOIN edits e WHERE e.recency_rank <= $max_edits_per_range
GROUP BY e.merge_sha, x.role, x.name, x.key
UNION ALL
SELECT l.target_merge_sha, 'known_fix', max(CASE WHEN f.role = 'related' THEN $related_fix_weight ELSE 1 END),
    min(concat(
        f.name, ', the fix', CASE WHEN f.key IS NOT NULL THEN concat(' of issue ', f.key) END, ', names it as the cause'
    ))
FROM fixes f JOIN links l ON l.merge_sha = f.merge_sha
WHERE l.kind IN ('fixes', 'reverts') AND l.target_merge_sha <> l.merge_sha
GROUP BY l.target_merge_sha;
