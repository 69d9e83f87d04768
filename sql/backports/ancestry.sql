-- Reads the commit graph: whether a branch contains a fix's own commits, and which changes the branch made itself.
--
-- needs: pairs, signals, contained_changes, policies, $has_upstream
-- gives: fixes (the row of `signals` for each change in `pairs`; in this folder, any change that is judged is a fix)
-- gives: candidates (one row for each fix and branch to judge)
-- gives: branch_changes (one row for each branch to judge and each change that it made itself)

-- include: backports/contained.sql

CREATE TEMP TABLE fixes AS
SELECT s.*, b.is_trunk AS is_from_trunk, b.fork_ordinal AS source_fork_ordinal
FROM policies b JOIN signals s ON s.source_branch = b.branch WHERE s.merge_sha IN (SELECT merge_sha FROM pairs);

CREATE TEMP TABLE candidates AS
SELECT
    p.merge_sha, p.branch, f.ordinal,
    -- Where the branch parted from the trunk, or for an upstream's fix from the upstream.
    CASE
        WHEN NOT f.is_from_upstream THEN b.fork_ordinal
        WHEN b.is_trunk THEN f.source_fork_ordinal
        ELSE least(b.fork_ordinal, f.source_fork_ordinal)
    END AS fork_ordinal,
    c.branch IS NOT NULL AS is_ancestor,
    -- The fix was made on this branch, or before it forked. The branch had the very files that the fix edited, so
    -- there is no need to search its other files for the code.
    coalesce(c.has_merge, false) AND (f.source_branch = p.branch OR (f.is_from_trunk AND f.ordinal <= b.fork_ordinal))
        AS is_inherited,
    -- Only the rows of `branch_changes` with a greater ordinal count for this pair. None does for the trunk's own fix.
    CASE
        WHEN b.is_trunk THEN CASE WHEN NOT f.is_from_trunk THEN f.source_fork_ordinal END
        WHEN f.is_from_upstream THEN least(b.fork_ordinal, f.source_fork_ordinal)
        WHEN $has_upstream THEN b.fork_ordinal
        ELSE -1
    END AS history_start
FROM fixes f
JOIN pairs p ON p.merge_sha = f.merge_sha
JOIN policies b ON b.branch = p.branch
LEFT JOIN contained_changes c ON c.merge_sha = p.merge_sha AND c.branch = p.branch;

-- These are the changes among which a backport or a revert would be. For a release branch, they are those that it
-- contains and the trunk does not. The trunk is searched only for fixes that were made on a release branch, so its
-- changes count from the oldest fork of such a branch. For an upstream's fixes, a release branch also has the changes
-- that it inherited from the fork's trunk.
CREATE TEMP TABLE branch_changes AS
WITH
targets AS (
    SELECT b.branch, b.is_trunk, b.reach FROM policies b WHERE b.branch IN (SELECT branch FROM candidates)
),
all_branches AS (
    SELECT b.branch, b.is_trunk FROM policies b WHERE NOT b.is_upstream
),
oldest_fork AS (
    SELECT min(c.history_start) AS ordinal
    FROM policies b JOIN candidates c ON c.branch = b.branch AND (b.is_trunk OR $has_upstream)
),
changes AS (
    SELECT c.merge_sha, c.ordinal, c.pr_number, c.merged_at, c.touches_source, c.diff_read, c.files, b.is_trunk
    FROM oldest_fork o CROSS JOIN all_branches b JOIN pr_history c ON c.branch = b.branch
    WHERE NOT b.is_trunk OR c.ordinal > o.ordinal
)
SELECT t.branch, c.merge_sha, c.ordinal, c.pr_number, c.merged_at, c.touches_source, c.diff_read, c.files
-- With no equality to join on, `reach` is not copied for each change.
FROM targets t JOIN changes c ON CASE WHEN c.is_trunk = t.is_trunk OR (c.is_trunk AND $has_upstream) THEN reaches(t.reach, c.ordinal) END;
