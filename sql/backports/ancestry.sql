-- Each fix and branch to judge, and whether the branch contains the fix's own commits.
CREATE TEMP TABLE cases AS
SELECT
    p.merge_sha, p.branch, b.fork_ordinal, f.ordinal,
    reaches(b.reach, f.ordinal) OR coalesce(reaches(b.reach, f.head_ordinal), false) AS is_ancestor,
    -- The branch had the fix's own files, so its code is not looked for elsewhere.
    reaches(b.reach, f.ordinal) AND (f.source_branch = p.branch OR (source.is_trunk AND f.ordinal <= b.fork_ordinal))
        AS is_inherited
FROM fixes f
JOIN pairs p ON p.merge_sha = f.merge_sha
JOIN policies b ON b.branch = p.branch
JOIN policies source ON source.branch = f.source_branch;

-- The changes that each branch made on its own line, where a backport or a revert would be.
-- For the trunk these are its changes since the oldest branch with a fix of its own left it.
CREATE TEMP TABLE own_changes AS
WITH
targets AS (
    SELECT b.branch, b.is_trunk, b.reach FROM policies b WHERE b.branch IN (SELECT branch FROM cases)
),
lines AS (
    SELECT b.branch, b.is_trunk FROM policies b
),
oldest_fork AS (
    SELECT min(b.fork_ordinal) AS ordinal
    FROM policies b JOIN fixes f ON f.source_branch = b.branch WHERE NOT b.is_trunk
),
changes AS (
    SELECT c.merge_sha, c.ordinal, c.pr_number, c.merged_at, c.touches_source, c.diff_read, c.files, l.is_trunk
    FROM oldest_fork o CROSS JOIN lines l JOIN pr_history c ON c.branch = l.branch
    WHERE NOT l.is_trunk OR c.ordinal > o.ordinal
)
SELECT t.branch, c.merge_sha, c.ordinal, c.pr_number, c.merged_at, c.touches_source, c.diff_read, c.files
FROM targets t JOIN changes c ON c.is_trunk = t.is_trunk
WHERE reaches(t.reach, c.ordinal);
