-- Finds the fixes that a later change replaced with other code, where the branch has that later change.
--
-- needs: fixes, candidates, edits, findings, tip_files, branch_changes, $depth, $grace
-- gives: sought_edits (one row for each edit whose replacement is sought, with the `branches` that lack it)
-- gives: replacing_changes (one row for each edit, branch that lacks it, and later change that took it out again)
-- gives: replacements (one row for each fix and branch where all the edits that the branch lacks are replaced)

-- A later change replaces an edit if it takes out this share of the phrases that the edit added.
SET replaced_share = 0.5;

-- A larger change is a rework, which a release branch does not take whole.
SET most_replacing_hunks = 30;

CREATE TEMP TABLE open_edits AS
SELECT edit, merge_sha, branch, path FROM findings
WHERE finding IN ('lacking', 'diverged', 'new_code', 'unreadable') AND $depth = 'history';

-- A branch that has not edited the file since has no replacement.
CREATE TEMP TABLE sought_edits AS
WITH
edited_files AS (
    SELECT branch, path, max(ordinal) AS ordinal, first_value(merged_at ORDER BY ordinal DESC) AS until
    FROM (SELECT branch, ordinal, merged_at, unnest(files) AS path FROM branch_changes) GROUP BY branch, path
)
SELECT o.edit, f.merge_sha, f.source_branch, f.merged_at, array_agg(arrow_cast(o.branch, 'Utf8')) AS branches
FROM edited_files x JOIN open_edits o ON o.branch = x.branch AND o.path = x.path JOIN fixes f ON f.merge_sha = o.merge_sha
JOIN candidates c ON c.merge_sha = o.merge_sha AND c.branch = o.branch
JOIN (SELECT edit FROM edits WHERE class = 'source') e ON e.edit = o.edit
WHERE x.until >= f.merged_at - $grace AND x.ordinal > c.history_start
GROUP BY 1, 2, 3, 4;

CREATE TEMP TABLE replacing_changes AS
WITH
phrases AS (
    SELECT *, count(*) OVER (PARTITION BY edit) AS added
    FROM (
        SELECT s.edit, s.merge_sha, s.source_branch, s.merged_at, e.path, unnest(e.keys) AS key
        FROM sought_edits s JOIN edits e ON e.edit = s.edit
    )
    WHERE key > 0
),
later_phrases AS (
    SELECT h.merge_sha, h.branch, h.merged_at, h.path, unnest(edit_keys(h.hunk)) AS key
    FROM (SELECT path, min(merged_at) AS since FROM phrases GROUP BY path) p JOIN hunks h ON h.path = p.path
    WHERE h.class = 'source' AND h.merged_at >= p.since
),
undone AS (
    SELECT p.edit, l.merge_sha AS later_sha
    FROM phrases p JOIN later_phrases l ON l.path = p.path AND l.key = -p.key AND l.branch = p.source_branch
    WHERE l.merged_at >= p.merged_at AND l.merge_sha <> p.merge_sha
    GROUP BY p.edit, l.merge_sha HAVING count(DISTINCT p.key) >= $replaced_share * max(p.added)
)
SELECT s.edit, s.merge_sha, u.later_sha, unnest(s.branches) AS branch FROM undone u JOIN sought_edits s ON s.edit = u.edit;

CREATE TEMP TABLE replacing_hunks AS
SELECT * FROM (
    SELECT
        h.merge_sha AS later_sha, coalesce(a.lineage, h.path) AS lineage, h.hunk,
        count(*) OVER (PARTITION BY h.merge_sha) AS hunks, row_number() OVER () AS id
    FROM (SELECT DISTINCT later_sha FROM replacing_changes) r JOIN hunks h ON h.merge_sha = r.later_sha
    LEFT JOIN path_aliases a ON a.path = h.path
    WHERE h.class = 'source' AND h.kind = 'code'
)
WHERE hunks <= $most_replacing_hunks;

CREATE TEMP TABLE replacements AS
WITH
-- A plain revert only puts back what the fix removed.
with_new_code AS (
    SELECT DISTINCT n.merge_sha, n.later_sha
    FROM (
        SELECT r.merge_sha, r.later_sha, unnest(edit_keys(h.hunk)) AS key
        FROM (SELECT DISTINCT merge_sha, later_sha FROM replacing_changes) r
        JOIN replacing_hunks h ON h.later_sha = r.later_sha
    ) n
    LEFT ANTI JOIN (SELECT merge_sha, unnest(keys) AS key FROM edits) e ON e.merge_sha = n.merge_sha AND e.key = -n.key
    WHERE n.key > 0
),
on_branches AS (
    SELECT h.later_sha, o.branch
    FROM (SELECT DISTINCT later_sha, branch FROM replacing_changes) o
    JOIN replacing_hunks h ON h.later_sha = o.later_sha
    JOIN tip_files f ON f.branch = o.branch AND f.lineage = h.lineage
    JOIN blobs b ON b.blob_id = f.blob_id
    WHERE hunk_presence(h.hunk, b.text)['state'] = 'present'
    GROUP BY h.later_sha, o.branch HAVING count(DISTINCT h.id) = max(h.hunks)
),
replaced_edits AS (
    SELECT r.edit, b.branch, max(r.later_sha) AS later_sha
    FROM replacing_changes r
    JOIN with_new_code n ON n.merge_sha = r.merge_sha AND n.later_sha = r.later_sha
    JOIN on_branches b ON b.later_sha = r.later_sha AND b.branch = r.branch
    GROUP BY r.edit, b.branch
)
SELECT o.merge_sha, o.branch, max(r.later_sha) AS replaced_by
FROM replaced_edits r RIGHT JOIN open_edits o ON o.edit = r.edit AND o.branch = r.branch
GROUP BY o.merge_sha, o.branch HAVING count(r.edit) = count(*);
