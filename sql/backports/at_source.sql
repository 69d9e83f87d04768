-- For an edit that was undone, reverted or lost in a merge somewhere: what stands at the tip of the
-- branch that the fix was made on.
CREATE TEMP TABLE at_source AS
WITH
doubted AS (
    SELECT edit FROM echoes WHERE undone >= 0.8
    UNION SELECT e.edit FROM (SELECT DISTINCT merge_sha FROM reverted) r JOIN edits e ON e.merge_sha = r.merge_sha
    UNION SELECT t.edit FROM cases c JOIN at_tip t ON t.merge_sha = c.merge_sha AND t.branch = c.branch
    WHERE c.is_ancestor AND t.state = 'absent'
),
sought AS (
    SELECT e.edit, e.hunk, e.lineage, f.source_branch
    FROM doubted u
    JOIN edits e ON e.edit = u.edit JOIN fixes f ON f.merge_sha = e.merge_sha
),
states AS (
    SELECT u.edit, hunk_presence(u.hunk, b.text)['state'] AS state
    FROM sought u
    JOIN tip_files f ON f.branch = u.source_branch AND f.lineage = u.lineage
    JOIN blobs b ON b.blob_id = f.blob_id
)
SELECT edit, bool_or(state = 'present') AS is_kept, bool_or(state = 'absent') AS is_undone FROM states GROUP BY edit;
