-- Finds each edit's file on each branch: at its own path, or else under another name that the file has had.
-- All the names of one file share a `lineage`.
--
-- needs: fixes, candidates, edits
-- gives: tip_files (one row for each file at the tip of a branch that is judged, or that a fix was made on)
-- gives: path_locations (one row for each edit, branch and file found there by name)

CREATE TEMP TABLE tip_files AS
SELECT f.branch, f.path, f.class, f.mode, f.blob_id, coalesce(a.lineage, f.path) AS lineage
FROM path_aliases a
RIGHT JOIN (
    SELECT f.*
    FROM (SELECT branch FROM candidates UNION SELECT source_branch FROM fixes) b JOIN files f ON f.branch = b.branch
) f ON f.path = a.path;

CREATE TEMP TABLE path_locations AS
WITH
branch_edits AS (
    SELECT e.edit, c.branch, e.path, e.lineage, e.status, e.class
    FROM candidates c JOIN edits e ON e.merge_sha = c.merge_sha
),
same_lineage AS (
    SELECT
        e.edit, e.branch, f.path, f.lineage, f.mode, f.blob_id,
        rank() OVER (PARTITION BY e.edit, e.branch ORDER BY f.path = e.path DESC) AS preference
    FROM tip_files f JOIN branch_edits e ON e.branch = f.branch AND e.lineage = f.lineage
    -- A fix that deletes a file does not apply to a vendored copy of that file.
    WHERE e.status <> 'deleted' OR e.class = f.class
)
SELECT edit, branch, path, lineage, mode, blob_id FROM same_lineage WHERE preference = 1;
