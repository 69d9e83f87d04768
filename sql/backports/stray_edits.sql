-- Finds the edits that a backport rightly left out, because they are for code that the branch does not have.
--
-- needs: fixes, edits, findings, commit_edits, commit_findings, $copied_share
-- gives: stray_edits (one row for each such edit and branch)

-- A shorter name may be missing from a file by chance.
SET shortest_name = 10;

CREATE TEMP TABLE stray_edits AS
WITH
-- Only commits for other code wrote the edit, and the branch has another commit of the change.
of_other_commits AS (
    SELECT e.edit, c.branch
    FROM commit_edits e
    JOIN (
        SELECT *, bool_or(backport_sha IS NOT NULL OR (applied > 0 AND lacking + diverged = 0))
            OVER (PARTITION BY merge_sha, branch) AS has_backport
        FROM commit_findings
    ) c ON c.sha = e.sha
    GROUP BY e.edit, c.branch HAVING bool_and(c.is_for_other_code AND c.has_backport)
),
-- The hunks that a backport lacks. Those of a security fix are never excused by a name alone.
left_out AS (
    SELECT f.edit, f.merge_sha, f.branch, f.blob_id
    FROM (
        SELECT *,
            bool_or(finding IN ('applied', 'rewritten') AND share_applied >= $copied_share)
                OVER (PARTITION BY merge_sha, branch) AS has_backport
        FROM findings
    ) f
    JOIN fixes x ON x.merge_sha = f.merge_sha AND NOT x.is_security
    WHERE f.has_backport AND f.finding = 'lacking' AND NOT f.is_half_made AND NOT f.is_dependency
),
words AS (
    SELECT
        e.edit, e.merge_sha, e.path,
        string_to_array(regexp_replace(hunk_lines(e.hunk, 'added'), '\W+', ' ', 'g'), ' ') AS added,
        string_to_array(regexp_replace(hunk_lines(e.hunk, 'before'), '\W+', ' ', 'g'), ' ') AS before,
        hunk_lines(e.hunk, 'removed') AS removed
    FROM (SELECT DISTINCT merge_sha FROM left_out) l JOIN edits e ON e.merge_sha = l.merge_sha WHERE e.class = 'source'
),
-- The names that an edit starts to use, and that its file had before the fix.
used_names AS (
    SELECT DISTINCT a.edit, a.name
    FROM (SELECT edit, merge_sha, path, removed, unnest(added) AS name FROM words) a
    JOIN (SELECT DISTINCT * FROM (SELECT merge_sha, path, unnest(before) AS name FROM words)) b
        ON b.merge_sha = a.merge_sha AND b.path = a.path AND b.name = a.name
    WHERE length(a.name) >= $shortest_name AND regexp_like(a.name, '[a-z][A-Z]|_') AND strpos(a.removed, a.name) = 0
)
SELECT edit, branch FROM of_other_commits
UNION
SELECT l.edit, l.branch
FROM used_names n JOIN left_out l ON l.edit = n.edit JOIN blobs b ON b.blob_id = l.blob_id WHERE strpos(b.text, n.name) = 0;
