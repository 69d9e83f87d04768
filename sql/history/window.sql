-- The commits that `$base` and `$head` name, and the changes up to the head.

CREATE TEMP TABLE asked_ends AS
SELECT 'head' AS role, $head AS name UNION ALL SELECT 'base', $base WHERE $base IS NOT NULL;

-- include: history/ends.sql

CREATE TEMP TABLE span AS
SELECT
    max(sha) FILTER (WHERE role = 'head') AS head_sha, max(ingested_sha) FILTER (WHERE role = 'head') AS head,
    max(ingested_sha) FILTER (WHERE role = 'base') AS base
FROM ends;

CREATE TEMP TABLE refuse_window AS
SELECT concat('no branch, tag or commit matches "', coalesce(a.name, 'the trunk'), '"; `SELECT tag FROM releases` lists the versions') AS message
FROM asked_ends a LEFT ANTI JOIN ends e ON e.role = a.role
UNION ALL
SELECT concat('"', $base, '" already has all of "', coalesce($head, 'the trunk'), '", so the window is empty; give the older one as --base')
FROM span WHERE is_ancestor(head_sha, base);

CREATE TEMP TABLE line AS
SELECT c.merge_sha, c.ordinal, c.diff_read, NOT coalesce(is_ancestor(c.merge_sha, s.base), false) AS in_window
FROM span s JOIN pr_history c ON is_ancestor(c.merge_sha, s.head);
