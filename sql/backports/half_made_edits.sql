-- Finds the edits that a branch made only in part: it keeps a line that the edit replaces beside the new one, or has
-- some of a hunk's blocks and not others. A badly resolved conflict looks like that.
--
-- needs: fixes, candidates, edits, tip_files, tip_presence, backport_records, edit_matches
-- gives: half_made_edits (one row for each such edit and branch)

CREATE TEMP TABLE uneven_edits AS
WITH
attempted AS (SELECT merge_sha, branch FROM backport_records UNION SELECT merge_sha, branch FROM edit_matches),
inexact AS (
    SELECT t.edit, t.branch, t.blob_id, t.line
    FROM candidates c JOIN tip_presence t ON t.merge_sha = c.merge_sha AND t.branch = c.branch
    LEFT JOIN attempted a ON a.merge_sha = t.merge_sha AND a.branch = t.branch
    WHERE NOT t.exact AND t.line IS NOT NULL AND NOT c.is_inherited AND (a.branch IS NOT NULL OR t.state = 'present')
)
SELECT edit, branch FROM (
    SELECT i.edit, i.branch, hunk_blocks(e.hunk, b.text, i.line) AS blocks
    FROM inexact i JOIN edits e ON e.edit = i.edit JOIN blobs b ON b.blob_id = i.blob_id
)
WHERE blocks['doubled'] > 0 OR (blocks['made'] > 0 AND blocks['unmade'] > 0);

-- The fix's own branch may since have taken back the same part.
CREATE TEMP TABLE half_made_edits AS
WITH
on_source AS (
    SELECT e.edit, hunk_blocks(e.hunk, b.text, hunk_presence(e.hunk, b.text)['line']) AS blocks
    FROM (SELECT DISTINCT edit FROM uneven_edits) u JOIN edits e ON e.edit = u.edit JOIN fixes f ON f.merge_sha = e.merge_sha
    JOIN tip_files t ON t.branch = f.source_branch AND t.lineage = e.lineage
    JOIN blobs b ON b.blob_id = t.blob_id
)
SELECT u.* FROM uneven_edits u
LEFT ANTI JOIN (SELECT edit FROM on_source WHERE blocks['doubled'] + blocks['unmade'] > 0) s ON s.edit = u.edit;
