-- Checks the matches that the tip contradicts: a change on the branch has an edit's phrases, but the tip lacks the
-- edit. The change may have written the same words elsewhere in the function, so its own hunks must show the edit.
--
-- needs: fixes, edits, tip_presence, history_locations, branch_hunks, edit_matches, $min_match_share
-- gives: confirmed_edits (one row for each edit and branch where a change did make the edit, at the right place)

-- The share of the edit that a change must apply to be checked. A possible port is checked however weak its match.
SET similar_share = 0.4;

-- How many of a change's hunks are searched, by the phrases that they share with the edit. Ties all count.
SET max_similar_hunks = 2;

-- The change's hunk must have nearly as much of the edit's context as the tip has. Otherwise the tip found the better
-- place, and the change edited another one.
SET min_context_ratio = 0.9;

-- A hunk that shows neither the old lines nor the new ones counts as an adapted copy if little of the old code is
-- left, and enough of the new code is there. A possible port may be reworded, so it needs less of the new code.
SET adapted_max_removed = 0.35;
SET adapted_min_added = 0.5;
SET ported_min_added = 0.25;

CREATE TEMP TABLE similar_branch_edits AS
SELECT * FROM (
    SELECT
        m.edit, m.branch, m.ordinal, m.share_applied, t.context, t.exact,
        -- The change came after the fix, and the old lines are gone.
        m.merged_at >= f.merged_at AND t.state = 'diverged' AS may_be_port
    FROM fixes f
    JOIN edit_matches m ON m.merge_sha = f.merge_sha
    JOIN tip_presence t ON t.edit = m.edit AND t.branch = m.branch
    WHERE t.state IN ('absent', 'diverged')
)
WHERE share_applied >= CASE WHEN may_be_port THEN $min_match_share ELSE $similar_share END;

-- Looks for each edit in the text that the closest hunks of each such change left behind.
CREATE TEMP TABLE similar_hunk_lookups AS
WITH
fix_phrases AS (
    SELECT s.edit, s.ordinal, unnest(e.keys) AS key
    FROM (SELECT DISTINCT edit, ordinal FROM similar_branch_edits) s JOIN edits e ON e.edit = s.edit
),
branch_phrases AS (
    SELECT b.id, b.ordinal, unnest(b.keys) AS key
    FROM (SELECT DISTINCT ordinal FROM similar_branch_edits) s JOIN branch_hunks b ON b.ordinal = s.ordinal
),
ranked AS (
    SELECT f.edit, f.ordinal, b.id, rank() OVER (PARTITION BY f.edit, f.ordinal ORDER BY count(*) DESC) AS preference
    FROM fix_phrases f JOIN branch_phrases b ON b.ordinal = f.ordinal AND b.key = f.key
    GROUP BY f.edit, f.ordinal, b.id
)
SELECT r.edit, r.ordinal, b.lineage, hunk_presence(e.hunk, hunk_lines(b.hunk, 'after')) AS found,
    coalesce(array_max(b.keys) < 0, true) AS only_deletes
FROM (SELECT * FROM ranked WHERE preference <= $max_similar_hunks) r
JOIN edits e ON e.edit = r.edit
JOIN branch_hunks b ON b.id = r.id;

CREATE TEMP TABLE confirmed_edits AS
SELECT DISTINCT s.edit, s.branch
FROM similar_hunk_lookups h
JOIN similar_branch_edits s ON s.edit = h.edit AND s.ordinal = h.ordinal
JOIN history_locations l ON l.edit = s.edit AND l.branch = s.branch AND l.lineage = h.lineage
WHERE h.found['context'] >= $min_context_ratio * s.context AND (h.found['exact'] OR NOT s.exact)
    AND (h.found['state'] = 'present' OR (
        h.found['state'] = 'diverged' AND h.found['removed'] <= $adapted_max_removed
        AND CASE
            -- Lines that the fix deletes must be deleted, and not just rewritten.
            WHEN s.may_be_port THEN coalesce(h.found['added'] >= $ported_min_added, h.only_deletes)
            ELSE h.found['added'] >= $adapted_min_added
        END
    ));
