-- What became of each edit on each branch, by the lines at the tip and then by the history.
CREATE TEMP TABLE findings AS
WITH
echoed AS (
    SELECT
        edit, branch, max(made) AS made, bool_or(is_ported) AS is_ported,
        -- Whatever replaces the old lines removes them too, so a copy must also add some of what the edit adds.
        bool_or(made >= 0.6 AND NOT only_removes) AS is_copied,
        first_value(change_sha ORDER BY made DESC, ordinal DESC) AS made_by,
        first_value(change_sha ORDER BY undone DESC, ordinal DESC) AS undone_by,
        max(ordinal) FILTER (WHERE undone >= 0.8) > coalesce(max(ordinal) FILTER (WHERE made >= 0.6), -1) AS is_undone,
        first_value(change_sha ORDER BY wrote DESC, ordinal DESC) FILTER (WHERE is_repaired) AS written_by
    FROM (
        SELECT
            x.*, x.made >= 0.5 AND x.merged_at >= f.merged_at AS is_ported,
            -- A fix that soon takes out what a change wrote is its follow-up.
            x.wrote >= 3 AND x.wrote >= 0.25 * e.size AND x.merged_at >= f.merged_at - $idle AS is_repaired
        FROM fixes f JOIN edits e ON e.merge_sha = f.merge_sha JOIN echoes x ON x.edit = e.edit
    )
    GROUP BY edit, branch
)
SELECT
    t.*, e.size, e.status, t.path = e.path AS is_in_own_file, coalesce(s.is_kept, false) AS is_kept, d.is_defined,
    coalesce(h.made, 0) AS made, h.made_by, h.undone_by, h.written_by, o.introduced_by,
    coalesce(h.is_undone, false) AS is_undone,
    CASE
        WHEN t.state = 'present' THEN 'applied'
        WHEN t.state = 'unreadable' THEN 'unreadable'
        -- The branch made the edit, and has since moved or rewritten those lines. It may take
        -- the edit out again only as the trunk did.
        WHEN (
            a.edit IS NOT NULL
            OR (h.is_copied AND (t.state = 'missing' OR (t.state = 'diverged' AND t.context < 0.8)))
            OR (e.declares AND t.removed IS NULL AND h.is_ported)
        ) AND (NOT coalesce(h.is_undone, false) OR (NOT s.is_kept AND (s.is_undone OR NOT t.exact))) THEN 'rewritten'
        WHEN o.introduced_by IS NOT NULL THEN 'newer_code'
        -- There is room for a new file or top-level declaration on any branch, affected or not.
        WHEN e.declares AND t.removed IS NULL AND t.state IN ('absent', 'diverged') THEN 'new_code'
        -- Only the ends of another function resemble the place.
        WHEN NOT t.symbol_found AND t.context < 0.7 AND coalesce(t.removed, 0) = 0 THEN 'no_code'
        WHEN t.state = 'absent' THEN 'lacking'
        WHEN t.state = 'diverged' THEN 'diverged'
        WHEN e.status = 'added' THEN 'new_code'
        ELSE 'no_code'
    END AS finding
FROM echoed h
RIGHT JOIN (edits e JOIN at_tip t ON t.edit = e.edit) ON h.edit = t.edit AND h.branch = t.branch
LEFT JOIN anchored a ON a.edit = t.edit AND a.branch = t.branch
LEFT JOIN at_source s ON s.edit = t.edit
LEFT JOIN at_symbol d ON d.edit = t.edit AND d.branch = t.branch
LEFT JOIN origins o ON o.edit = t.edit AND o.branch = t.branch;

-- The findings of each fix on each branch, counted and weighted by size, and the change of the
-- branch that is most like the fix.
CREATE TEMP TABLE tallies AS
WITH
counts AS (
    SELECT
        merge_sha, branch, count(*) AS hunks, sum(size) AS size,
        count(*) FILTER (WHERE finding IN ('applied', 'rewritten')) AS applied,
        count(*) FILTER (WHERE finding = 'rewritten') AS rewritten,
        count(*) FILTER (WHERE finding = 'lacking') AS lacking,
        count(*) FILTER (WHERE finding = 'lacking' AND exact) AS lacking_exactly,
        -- All the old code of the hunk is in its place, though the lines around it may differ.
        count(*) FILTER (WHERE (finding = 'lacking' AND exact) OR (
            (finding = 'lacking' OR (finding = 'new_code' AND size <= 12)) AND is_in_own_file
            AND state = 'absent' AND context >= 0.8 AND coalesce(removed, 1) = 1 AND coalesce(added, 0) = 0
        )) AS untouched,
        count(*) FILTER (WHERE finding IN ('lacking', 'new_code') AND exact AND is_kept) AS dropped,
        count(*) FILTER (WHERE finding = 'new_code' AND status = 'added') AS new_files,
        count(*) FILTER (WHERE finding = 'diverged') AS diverged,
        count(*) FILTER (WHERE finding = 'new_code') AS new_code,
        count(*) FILTER (WHERE finding IN ('no_code', 'newer_code')) AS homeless,
        count(*) FILTER (WHERE finding = 'unreadable') AS unreadable,
        count(*) FILTER (WHERE is_defined) AS symbols_found,
        bool_and(exact) AS is_exact,
        sum(CASE WHEN finding IN ('applied', 'rewritten') THEN size ELSE 0 END) AS applied_size,
        sum(CASE WHEN finding = 'lacking' THEN size ELSE 0 END) AS lacking_size,
        sum(CASE WHEN finding = 'diverged' THEN size ELSE 0 END) AS diverged_size,
        sum(CASE WHEN finding <> 'no_code' THEN size ELSE 0 END) AS relevant_size,
        max(undone_by) FILTER (WHERE finding = 'lacking' AND is_undone) AS undone_by,
        bool_or(finding = 'lacking' AND is_undone AND made >= 0.6) AS was_applied,
        first_value(written_by ORDER BY size DESC, edit) FILTER (WHERE finding = 'lacking' AND written_by IS NOT NULL) AS written_by,
        first_value(introduced_by ORDER BY size DESC, edit) FILTER (WHERE finding = 'newer_code') AS introduced_by
    FROM findings GROUP BY merge_sha, branch
),
likeness AS (
    SELECT h.merge_sha, h.branch, h.change_sha, h.ordinal, sum(h.made * e.size) AS made_size
    FROM edits e JOIN echoes h ON h.edit = e.edit
    WHERE h.made >= 0.2
    GROUP BY h.merge_sha, h.branch, h.change_sha, h.ordinal
),
likest AS (
    SELECT
        merge_sha, branch, max(made_size) AS made_size,
        first_value(change_sha ORDER BY made_size DESC, ordinal DESC) AS change_sha
    FROM likeness GROUP BY merge_sha, branch
)
SELECT c.*, l.change_sha AS likest_sha, coalesce(l.made_size, 0) AS made_size
FROM likest l RIGHT JOIN counts c ON c.merge_sha = l.merge_sha AND c.branch = l.branch;
