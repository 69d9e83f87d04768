-- Picks the best file for each edit on each branch, and says what is there at the branch's tip. `state` is `present`
-- (the new lines), `absent` (the old lines), `diverged` (neither), `missing` (no such place) or `unreadable`.
--
-- needs: fixes, candidates, edits, path_locations, path_lookups, content_locations, content_lookups
-- gives: tip_presence (one row for each edit and branch)

-- include: backports/locations.sql
-- include: backports/lookups.sql (found_by = path)
-- include: backports/moved_code.sql
-- include: backports/lookups.sql (found_by = content)

-- Similar code is common, so another file counts only if it has most of the hunk.
SET moved_fit = 0.55;

-- Less is enough if that file defines the hunk's function, and has either the old lines or the new ones.
SET moved_fit_with_symbol = 0.3;

-- Added to the fit of the edit's own file, so that another file wins only if it fits much better.
SET own_file_bonus = 0.3;

-- Added to the fit of a file that defines the hunk's function. It is the larger bonus, so an edit follows its function.
SET symbol_bonus = 0.35;

CREATE TEMP TABLE tip_presence AS
WITH
locations AS (
    SELECT *, false AS is_moved FROM path_locations UNION ALL SELECT *, true FROM content_locations
),
lookups AS (SELECT * FROM path_lookups UNION ALL SELECT * FROM content_lookups),
-- The other versions that the fix's own branch has had of a file with no diff.
other_versions AS (
    SELECT e.edit, v.blob_id, bool_and(v.merged_at > f.merged_at) AS is_later
    FROM fixes f JOIN edits e ON e.merge_sha = f.merge_sha AND e.hunk IS NULL
    JOIN file_changes v ON v.path = e.path AND v.branch = f.source_branch
    GROUP BY e.edit, v.blob_id
),
states AS (
    SELECT
        p.edit, p.branch, p.path, p.lineage, p.blob_id, p.is_moved, l.found,
        e.hunk IS NULL AS by_blob_id,
        CASE
            WHEN e.hunk IS NOT NULL THEN coalesce(l.found['state'], 'unreadable')
            -- An edit with no hunk is a rename, a change of mode, or a change to a file that has no diff.
            WHEN e.old_blob_id = e.blob_id AND e.status = 'renamed'
                THEN CASE WHEN p.path = e.path THEN 'present' ELSE 'absent' END
            WHEN e.old_blob_id = e.blob_id THEN CASE WHEN p.mode = e.mode THEN 'present' ELSE 'absent' END
            WHEN p.blob_id = e.blob_id THEN 'present'
            WHEN p.blob_id = e.old_blob_id OR NOT v.is_later THEN 'absent'
            WHEN v.is_later THEN 'present'
            ELSE 'unreadable'
        END AS state
    FROM lookups l RIGHT JOIN (edits e JOIN locations p ON p.edit = e.edit) ON l.edit = p.edit AND l.blob_id = p.blob_id
    LEFT JOIN other_versions v ON v.edit = p.edit AND v.blob_id = p.blob_id
    WHERE NOT p.is_moved OR l.found['fit'] >= $moved_fit OR (
        l.found['symbol_found'] AND l.found['state'] IN ('present', 'absent') AND l.found['fit'] >= $moved_fit_with_symbol
    )
),
ranked AS (
    SELECT *, row_number() OVER (
        PARTITION BY edit, branch
        ORDER BY
            state = 'missing',
            coalesce(found['fit'], 1) + CASE WHEN is_moved THEN 0 ELSE $own_file_bonus END
                + CASE WHEN found['symbol_found'] THEN $symbol_bonus ELSE 0 END DESC,
            -- On a tie, a file that lacks the edit wins, so that a gap is not hidden.
            state = 'present', path
    ) AS preference
    FROM states
)
SELECT
    e.edit, c.merge_sha, c.branch, b.path, b.blob_id, coalesce(b.is_moved, false) AS is_moved,
    coalesce(b.lineage, e.lineage) AS lineage,
    coalesce(b.state, 'missing') AS state,
    coalesce(b.found['exact'], b.by_blob_id, false) AS exact,
    b.found['context'] AS context, b.found['removed'] AS removed, b.found['added'] AS added,
    b.found['words'] AS words, b.found['other_words'] AS other_words,
    b.found['line'] AS line, b.found['symbol_found'] AS symbol_found
FROM (SELECT * FROM ranked WHERE preference = 1) b
RIGHT JOIN (candidates c JOIN edits e ON e.merge_sha = c.merge_sha) ON b.edit = e.edit AND b.branch = c.branch;
