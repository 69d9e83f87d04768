-- Adds up the findings for each commit of a change that has several. Such a change may bundle unrelated fixes.
--
-- needs: edits, findings, fix_commits, backport_commits
-- gives: commit_edits (one row for each commit of such a change and each edit that it wrote)
-- gives: commit_findings (one row for each of those commits and each branch)

-- A commit is for code that a branch lacks if at least this share of it has no place there, or is new.
SET placeless_share = 0.5;

CREATE TEMP TABLE commit_edits AS
SELECT merge_sha, sha, edit FROM (
    SELECT e.merge_sha, c.sha, e.edit, min(c.sha) OVER change <> max(c.sha) OVER change AS is_one_of_several
    FROM edits e JOIN commit_files c ON c.merge_sha = e.merge_sha AND c.path = e.path
    WHERE e.hunk IS NULL OR array_has(c.hunk_starts, e.new_start)
    WINDOW change AS (PARTITION BY e.merge_sha)
)
WHERE is_one_of_several;

CREATE TEMP TABLE commit_findings AS
WITH
records AS (
    SELECT original, branch, first_value(backport_sha ORDER BY ordinal DESC) AS backport_sha
    FROM backport_commits WHERE evidence NOT IN ('same_subject', 'partial_trailer') AND NOT is_whole GROUP BY original, branch
),
-- A hunk that several commits wrote cannot show which of them the branch lacks.
counts AS (
    SELECT
        c.merge_sha, c.sha, f.branch,
        count(*) FILTER (WHERE finding IN ('applied', 'rewritten')) AS applied,
        count(*) FILTER (WHERE finding = 'lacking') AS lacking,
        count(*) FILTER (WHERE finding = 'lacking' AND exact) AS lacking_exactly,
        count(*) FILTER (WHERE finding = 'lacking' AND (exact OR is_half_made) AND c.writers = 1) AS left_out,
        count(*) FILTER (WHERE finding = 'diverged') AS diverged,
        count(*) FILTER (WHERE finding = 'unreadable') AS unreadable,
        count(*) FILTER (WHERE finding = 'new_code') AS new_code,
        count(*) FILTER (WHERE finding IN ('no_code', 'newer_code')) AS without_location,
        sum(CASE WHEN finding IN ('no_code', 'newer_code', 'new_code') THEN size ELSE 0 END) / sum(size) AS placeless,
        first_value(applied_by ORDER BY share_applied * size DESC, f.edit) AS applied_by
    FROM (SELECT *, count(*) OVER (PARTITION BY edit) AS writers FROM commit_edits) c JOIN findings f ON f.edit = c.edit
    GROUP BY c.merge_sha, c.sha, f.branch
)
SELECT
    c.* EXCLUDE (placeless), m.ordinal, m.subject, r.backport_sha,
    r.backport_sha IS NULL AND c.without_location > 0 AND c.placeless >= $placeless_share AND c.lacking_exactly = 0
        AS is_for_other_code,
    c.lacking + c.diverged + c.unreadable > 0 OR (c.new_code > 0 AND c.without_location = 0) AS is_open
FROM counts c JOIN fix_commits m ON m.sha = c.sha LEFT JOIN records r ON r.original = c.sha AND r.branch = c.branch;
