-- Finds each edit's file on each branch: at its own path, or else under another name that the file has had.
-- All the names of one file share a `lineage`.
--
-- needs: fixes, candidates, edits
-- gives: tip_files (one row for each file at the tip of a branch that is judged, or that a fix was made on)
-- gives: path_locations (one row for each edit, branch and file found there by name)

SET version_pattern = '[0-9]+(\.[0-9]+)+';

CREATE TEMP TABLE tip_files AS
SELECT f.branch, f.path, f.class, f.mode, f.blob_id, coalesce(a.lineage, f.path) AS lineage
FROM path_aliases a
RIGHT JOIN (
    SELECT f.*
    FROM (SELECT branch FROM candidates UNION SELECT source_branch FROM fixes) b JOIN files f ON f.branch = b.branch
) f ON f.path = a.path;

-- Git does not follow a submodule that moves, or a binary file that has its version in its name.
CREATE TEMP TABLE other_names AS
WITH
without_diff AS (
    SELECT edit, merge_sha, path, mode, regexp_replace(path, $version_pattern, '', 'g') AS bare_path
    FROM edits WHERE hunk IS NULL AND status <> 'added'
),
matches AS (
    SELECT e.edit, e.merge_sha, f.* FROM without_diff e
    JOIN tip_files f ON f.mode = 'submodule' AND e.mode = 'submodule'
        AND regexp_replace(f.path, '.*/', '') = regexp_replace(e.path, '.*/', '')
    UNION ALL
    SELECT e.edit, e.merge_sha, f.* FROM (SELECT * FROM without_diff WHERE bare_path <> path) e
    JOIN tip_files f ON regexp_replace(f.path, $version_pattern, '', 'g') = e.bare_path
    LEFT ANTI JOIN edits added ON added.merge_sha = e.merge_sha AND added.path = f.path AND added.edit <> e.edit
)
SELECT m.edit, m.branch, m.path, m.lineage, m.mode, m.blob_id
FROM matches m JOIN candidates c ON c.merge_sha = m.merge_sha AND c.branch = m.branch;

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
SELECT edit, branch, path, lineage, mode, blob_id FROM same_lineage WHERE preference = 1
UNION ALL
SELECT o.* FROM other_names o LEFT ANTI JOIN same_lineage l ON l.edit = o.edit AND l.branch = o.branch;
