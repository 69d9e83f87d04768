-- Finds the edits that a branch made only in part: it keeps a line that the edit replaces beside the new one, or has
-- some of a hunk's blocks and not others. A badly resolved conflict looks like that. So does a security fix that has
-- lost some of its new code and gained none in its place.
--
-- needs: fixes, candidates, edits, tip_files, tip_presence, backport_records, edit_matches, $copied_share
-- gives: uneven_edits (one row for each edit and branch that looks so)
-- gives: half_made_edits (the same, unless the fix's own branch looks so too)

-- A security fix is cut short if less than this share of its new code is there, and the place has no word of its own.
SET cut_short_share = 0.7;

-- Or if the branch once had it, none of its new code is left, and the place has at most this many words of its own.
-- More is a fix that works another way.
SET most_own_words = 2;

-- A stage of its own, because a filter on `blocks` would compute it again for each of its fields.
CREATE TEMP TABLE edit_blocks AS
WITH
attempted AS (SELECT merge_sha, branch FROM backport_records UNION SELECT merge_sha, branch FROM edit_matches),
copied AS (SELECT DISTINCT edit, branch FROM edit_matches WHERE share_applied >= $copied_share),
inexact AS (
    SELECT
        t.edit, t.branch, t.blob_id, t.line,
        f.is_security AND (f.is_from_trunk OR f.is_from_upstream) AND t.state = 'diverged' AND t.context = 1 AND (
            (t.added < $cut_short_share AND t.other_words = 0)
            OR (t.added = 0 AND t.other_words <= $most_own_words AND k.edit IS NOT NULL)
        ) AS is_cut_short
    FROM fixes f JOIN candidates c ON c.merge_sha = f.merge_sha
    JOIN tip_presence t ON t.merge_sha = c.merge_sha AND t.branch = c.branch
    LEFT JOIN attempted a ON a.merge_sha = t.merge_sha AND a.branch = t.branch
    LEFT JOIN copied k ON k.edit = t.edit AND k.branch = t.branch
    WHERE NOT t.exact AND t.line IS NOT NULL AND NOT c.is_inherited AND (a.branch IS NOT NULL OR t.state = 'present')
)
SELECT i.edit, i.branch, coalesce(i.is_cut_short, false) AS is_cut_short, hunk_blocks(e.hunk, b.text, i.line) AS blocks
FROM inexact i JOIN edits e ON e.edit = i.edit JOIN blobs b ON b.blob_id = i.blob_id;

CREATE TEMP TABLE uneven_edits AS
SELECT edit, branch, is_cut_short FROM edit_blocks
WHERE is_cut_short OR blocks['doubled'] > 0 OR (blocks['made'] > 0 AND blocks['unmade'] > 0);

-- The fix's own branch may since have taken back the same part.
CREATE TEMP TABLE half_made_edits AS
WITH
found_on_source AS (
    SELECT e.edit, e.hunk, b.text, hunk_presence(e.hunk, b.text) AS found
    FROM (SELECT DISTINCT edit FROM uneven_edits) u JOIN edits e ON e.edit = u.edit JOIN fixes f ON f.merge_sha = e.merge_sha
    JOIN tip_files t ON t.branch = f.source_branch AND t.lineage = e.lineage
    JOIN blobs b ON b.blob_id = t.blob_id
),
on_source AS (
    SELECT edit, bool_or(found['exact'] AND found['state'] = 'present') AS is_whole,
        bool_or(blocks['doubled'] + blocks['unmade'] > 0) AS is_uneven
    FROM (SELECT edit, found, hunk_blocks(hunk, text, found['line']) AS blocks FROM found_on_source) GROUP BY edit
)
SELECT u.edit, u.branch FROM uneven_edits u LEFT JOIN on_source s ON s.edit = u.edit
WHERE CASE WHEN u.is_cut_short THEN s.is_whole ELSE NOT coalesce(s.is_uneven, false) END;
