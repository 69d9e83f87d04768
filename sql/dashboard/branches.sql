-- The trunk, the release branches and a fork's upstream branch, newest first, each with its latest release.
-- `pull_url` and `commit_url` are the links to its changes, with `{}` for a number or an id.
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
SELECT
    b.branch, b.is_trunk, b.version, b.tip_at, b.as_of, l.tag, l.released_at, coalesce(b.is_upstream, false) AS is_upstream,
    regexp_replace(change_url(b.url, 1, b.tip_sha), '1$', '{}') AS pull_url,
    replace(change_url(b.url, CAST(NULL AS BIGINT), b.tip_sha), b.tip_sha, '{}') AS commit_url
FROM branches b LEFT JOIN latest l ON l.branch = b.branch
ORDER BY b.is_trunk DESC, version_key(b.branch) DESC NULLS FIRST, b.branch;
