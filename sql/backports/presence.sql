-- Each hunk is looked for once in each distinct text, however many branches share it.
CREATE TEMP TABLE named_lookups AS
SELECT p.edit, p.blob_id, hunk_presence(e.hunk, b.text) AS found
FROM edits e JOIN (SELECT DISTINCT edit, blob_id FROM named_places) p ON p.edit = e.edit JOIN blobs b ON b.blob_id = p.blob_id;

-- Other source files that hold the rare lines of a hunk that its own file does not fit: its code may
-- have moved.
CREATE TEMP TABLE moved_places AS
WITH
settled AS (
    SELECT n.edit, n.branch FROM named_lookups l JOIN named_places n ON n.edit = l.edit AND n.blob_id = l.blob_id
    WHERE l.found['fit'] >= 0.7 AND l.found['state'] <> 'missing' AND coalesce(l.found['symbol_found'], true)
),
source_edits AS (
    SELECT e.edit, c.branch FROM cases c JOIN edits e ON e.merge_sha = c.merge_sha
    WHERE e.class = 'source' AND e.status <> 'deleted' AND NOT c.is_inherited AND $depth <> 'symbol'
),
unsettled AS (SELECT e.* FROM settled s RIGHT ANTI JOIN source_edits e ON e.edit = s.edit AND e.branch = s.branch),
sought AS (
    SELECT e.edit, unnest(line_keys(concat(split_part(split_part(e.hunk, chr(10), 1), '@@', 3), chr(10), hunk_lines(e.hunk, 'all')))) AS key
    FROM (SELECT DISTINCT edit FROM unsettled) u JOIN edits e ON e.edit = u.edit
),
source_files AS (SELECT * FROM tip_files WHERE class = 'source'),
lines AS (
    SELECT b.blob_id, unnest(line_keys(b.text)) AS key
    FROM (SELECT DISTINCT blob_id FROM source_files) f JOIN blobs b ON b.blob_id = f.blob_id
    WHERE b.class = 'source'
),
rare_lines AS (
    SELECT * FROM (
        SELECT l.blob_id, l.key, count(*) OVER (PARTITION BY l.key) AS holders
        FROM (SELECT DISTINCT key FROM sought) s JOIN lines l ON l.key = s.key
    )
    WHERE holders <= 4 * (SELECT count(DISTINCT branch) + 1 FROM cases)
),
holders AS (
    SELECT s.edit, r.blob_id, sum(rarity(r.holders, 1000)) AS score
    FROM rare_lines r JOIN sought s ON s.key = r.key
    GROUP BY s.edit, r.blob_id
),
ranked AS (
    SELECT
        h.edit, f.branch, f.path, f.lineage, f.mode, f.blob_id,
        row_number() OVER (PARTITION BY h.edit, f.branch ORDER BY h.score DESC, f.path) AS preference
    FROM source_files f
    JOIN holders h ON h.blob_id = f.blob_id
    JOIN unsettled u ON u.edit = h.edit AND u.branch = f.branch
)
SELECT r.edit, r.branch, r.path, r.lineage, r.mode, r.blob_id
FROM named_places n RIGHT ANTI JOIN ranked r ON n.edit = r.edit AND n.branch = r.branch AND n.path = r.path
WHERE r.preference <= 2;

CREATE TEMP TABLE moved_lookups AS
SELECT p.edit, p.blob_id, hunk_presence(e.hunk, b.text) AS found
FROM edits e JOIN (SELECT DISTINCT edit, blob_id FROM moved_places) p ON p.edit = e.edit JOIN blobs b ON b.blob_id = p.blob_id;

-- The best place of each edit on each branch, and what stands there now.
CREATE TEMP TABLE at_tip AS
WITH
places AS (
    SELECT *, false AS is_moved FROM named_places UNION ALL SELECT *, true FROM moved_places
),
lookups AS (SELECT * FROM named_lookups UNION ALL SELECT * FROM moved_lookups),
judged AS (
    SELECT
        p.edit, p.branch, p.path, p.lineage, p.is_moved, l.found,
        e.hunk IS NULL AS by_blob_id,
        CASE
            WHEN e.hunk IS NOT NULL THEN coalesce(l.found['state'], 'unreadable')
            WHEN e.old_blob_id = e.blob_id AND e.status = 'renamed' THEN CASE WHEN p.path = e.path THEN 'present' ELSE 'absent' END
            WHEN e.old_blob_id = e.blob_id THEN CASE WHEN p.mode = e.mode THEN 'present' ELSE 'absent' END
            WHEN p.blob_id = e.blob_id THEN 'present'
            WHEN p.blob_id = e.old_blob_id THEN 'absent'
            ELSE 'unreadable'
        END AS state
    FROM lookups l RIGHT JOIN (edits e JOIN places p ON p.edit = e.edit) ON l.edit = p.edit AND l.blob_id = p.blob_id
    -- Another file must have the function, or much more of the hunk than its own file has to.
    WHERE NOT p.is_moved OR l.found['fit'] >= 0.55
        OR (l.found['symbol_found'] AND l.found['state'] IN ('present', 'absent') AND l.found['fit'] >= 0.3)
),
best AS (
    SELECT *, row_number() OVER (
        PARTITION BY edit, branch
        ORDER BY
            state = 'missing',
            coalesce(found['fit'], 1) + CASE WHEN is_moved THEN 0 ELSE 0.3 END
                + CASE WHEN found['symbol_found'] THEN 0.35 ELSE 0 END DESC,
            state = 'present', path
    ) AS preference
    FROM judged
)
SELECT
    e.edit, c.merge_sha, c.branch, b.path, coalesce(b.is_moved, false) AS is_moved,
    coalesce(b.lineage, e.lineage) AS lineage,
    coalesce(b.state, 'missing') AS state,
    coalesce(b.found['exact'], b.by_blob_id, false) AS exact,
    b.found['fit'] AS fit, b.found['context'] AS context, b.found['removed'] AS removed, b.found['added'] AS added,
    b.found['words'] AS words, b.found['other_words'] AS other_words,
    b.found['line'] AS line, b.found['symbol_found'] AS symbol_found
FROM (SELECT * FROM best WHERE preference = 1) b
RIGHT JOIN (cases c JOIN edits e ON e.merge_sha = c.merge_sha) ON b.edit = e.edit AND b.branch = c.branch;
