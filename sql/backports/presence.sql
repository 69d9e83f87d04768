-- Each hunk is looked for once in each distinct text, however many branches share it.
CREATE TEMP TABLE lookups AS
WITH
wanted AS (
    SELECT p.edit, p.blob_id, e.hunk
    FROM edits e
    JOIN (SELECT edit, blob_id FROM named_places UNION SELECT edit, blob_id FROM moved_places) p ON p.edit = e.edit
    WHERE e.hunk IS NOT NULL
)
SELECT w.edit, w.blob_id, hunk_presence(w.hunk, b.text) AS found
FROM wanted w JOIN blobs b ON b.blob_id = w.blob_id;

-- The best place of each edit on each branch, and what stands there now.
CREATE TEMP TABLE at_tip AS
WITH
places AS (
    SELECT *, false AS is_moved FROM named_places UNION ALL SELECT *, true FROM moved_places
),
judged AS (
    SELECT
        p.edit, p.branch, p.path, p.lineage, p.is_moved, l.found,
        e.hunk IS NULL AS by_blob_id,
        CASE
            WHEN e.hunk IS NOT NULL THEN coalesce(l.found['state'], 'unreadable')
            WHEN e.old_blob_id = e.blob_id AND e.status = 'renamed' THEN CASE WHEN p.path = e.path THEN 'present' ELSE 'absent' END
            WHEN e.old_blob_id = e.blob_id THEN 'unreadable'
            WHEN p.blob_id = e.blob_id THEN 'present'
            WHEN p.blob_id = e.old_blob_id THEN 'absent'
            ELSE 'unreadable'
        END AS state
    FROM lookups l RIGHT JOIN (edits e JOIN places p ON p.edit = e.edit) ON l.edit = p.edit AND l.blob_id = p.blob_id
    -- Another file must show much more of the hunk than its own file has to.
    WHERE NOT p.is_moved OR l.found['fit'] >= 0.55
),
best AS (
    SELECT *, row_number() OVER (
        PARTITION BY edit, branch
        ORDER BY
            state = 'missing',
            coalesce(found['fit'], 1) + CASE WHEN is_moved THEN 0 ELSE 0.3 END DESC,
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
    b.found['words'] AS words, b.found['line'] AS line, b.found['symbol_found'] AS symbol_found
FROM (SELECT * FROM best WHERE preference = 1) b
RIGHT JOIN (cases c JOIN edits e ON e.merge_sha = c.merge_sha) ON b.edit = e.edit AND b.branch = c.branch;
