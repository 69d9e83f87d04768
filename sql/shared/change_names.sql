-- Names changes for a person, and links each to its forge.
--
-- takes: changes (a stage with the `merge_sha` of each, once)
-- takes: to (the name of the stage to make)
-- needs: {{changes}}, $shown_sha_length
-- gives: {{to}} (one row for each; `project_url` is null if the forge is not known)

-- include: shared/constants/shown_sha.sql

CREATE TEMP TABLE {{to}} AS
SELECT *, change_url(project_url, coalesce(pr_number, upstream_pr), merge_sha) AS url
FROM (
    SELECT
        c.merge_sha, c.ordinal, c.branch, c.pr_number, c.upstream_pr, c.title, c.author, c.author_email, c.author_login,
        c.merged_at,
        coalesce('#' || c.pr_number, 'upstream#' || c.upstream_pr, left(c.merge_sha, $shown_sha_length)) AS name,
        CASE WHEN c.upstream_pr IS NULL THEN b.url ELSE b.upstream_url END AS project_url,
        c.upstream_pr IS NOT NULL OR b.is_upstream IS TRUE AS is_upstreams
    FROM (SELECT branch, url, is_upstream, max(CASE WHEN is_upstream THEN url END) OVER () AS upstream_url FROM branches) b
    JOIN ({{changes}} k JOIN pr_history c ON c.merge_sha = k.merge_sha) ON c.branch = b.branch
);
