-- The commits that `$base` and `$head` name, and the history up to the head.
--
-- needs: revisions, $base, $head
-- gives: asked_revisions (one row for the head, and one for the base if there is one)
-- gives: window_bounds (one row: `head_sha` as named, and the ingested commits `head` and `base`)
-- gives: mainline (one row for each change that the head has; `in_window` if the base lacks it)

-- include: history/revisions.sql

CREATE TEMP TABLE asked_revisions AS
SELECT 'head' AS role, $head AS name UNION ALL SELECT 'base', $base WHERE $base IS NOT NULL;

CREATE TEMP TABLE window_bounds AS
SELECT
    max(sha) FILTER (WHERE role = 'head') AS head_sha, max(ingested_sha) FILTER (WHERE role = 'head') AS head,
    max(ingested_sha) FILTER (WHERE role = 'base') AS base
FROM revisions;

CREATE TEMP TABLE refuse_window WITH (role = 'refusal') AS
SELECT
    concat(
        'no branch, tag or commit matches "', coalesce(a.name, 'the trunk'),
        '"; `SELECT tag FROM releases` lists the versions'
    ) AS message,
    'not_found' AS code
FROM asked_revisions a LEFT ANTI JOIN revisions e ON e.role = a.role
UNION ALL
SELECT
    concat(
        '"', $base, '" already has all of "', coalesce($head, 'the trunk'),
        '", so the window is empty; give the older one as --base'
    ),
    'bad_request'
FROM window_bounds WHERE is_ancestor(head_sha, base);

CREATE TEMP TABLE mainline AS
SELECT c.merge_sha, c.ordinal, c.diff_read, NOT coalesce(is_ancestor(c.merge_sha, s.base), false) AS in_window
FROM window_bounds s JOIN pr_history c ON is_ancestor(c.merge_sha, s.head);
