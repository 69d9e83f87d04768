-- Says whether the branch that a fix was made on still has an edit that another branch reverted or lost in a merge.
-- It does so too for each edit of a fix that was made on a release branch, or that any branch says it reverted.
--
-- needs: fixes, candidates, edits, tip_files, tip_presence, edit_matches, reverted_fixes, $reverted_share
-- gives: lost_edits (one row for each such edit and branch)
-- gives: source_presence (the same, if its file is still on the fix's own branch)

CREATE TEMP TABLE lost_edits AS
SELECT edit, branch FROM edit_matches WHERE share_reverted >= $reverted_share
UNION
SELECT t.edit, t.branch
FROM (SELECT DISTINCT merge_sha FROM reverted_fixes) r RIGHT JOIN fixes f ON f.merge_sha = r.merge_sha
JOIN candidates c ON c.merge_sha = f.merge_sha
JOIN tip_presence t ON t.merge_sha = c.merge_sha AND t.branch = c.branch
WHERE r.merge_sha IS NOT NULL OR NOT f.is_from_trunk OR (c.is_ancestor AND t.state = 'absent');

CREATE TEMP TABLE source_presence AS
WITH
lost_hunks AS (
    SELECT e.edit, e.hunk, e.lineage, f.source_branch
    FROM (SELECT DISTINCT edit FROM lost_edits) l JOIN edits e ON e.edit = l.edit JOIN fixes f ON f.merge_sha = e.merge_sha
),
states AS (
    SELECT h.edit, hunk_presence(h.hunk, b.text)['state'] AS state
    FROM lost_hunks h
    JOIN tip_files f ON f.branch = h.source_branch AND f.lineage = h.lineage
    JOIN blobs b ON b.blob_id = f.blob_id
)
SELECT s.*, l.branch
FROM (
    SELECT edit, bool_or(state = 'present') AS is_kept_on_source, bool_or(state = 'absent') AS is_reverted_on_source
    FROM states GROUP BY edit
) s
JOIN lost_edits l ON l.edit = s.edit;
