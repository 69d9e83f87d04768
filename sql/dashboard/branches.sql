-- The trunk and the release branches, newest first, each with its latest release.
--
-- gives: result (one row for each branch)

WITH
latest AS (
    SELECT
        branch,
        first_value(tag ORDER BY released_at DESC, version_key(tag) DESC) AS tag,
        max(released_at) AS released_at
    FROM releases WHERE is_primary GROUP BY branch
)
SELECT b.branch, b.is_trunk, b.version, b.tip_at, b.as_of, l.tag, l.released_at
FROM branches b LEFT JOIN latest l ON l.branch = b.branch
ORDER BY b.is_trunk DESC, version_key(b.branch) DESC NULLS FIRST, b.branch;
