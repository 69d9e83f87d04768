-- Finds the changes that are one fix: those that share a pull request's number, and those with one title on several
-- release branches. They must be close in time, since a forge may give a number out twice.
--
-- needs: policies, chosen_changes, $grace
-- gives: all_changes (one row for each change; a branch's own backport or revert `is_copy`, and no fix for others)
-- gives: fix_groups (one row for each change that has `relatives`, itself among them; `fix_sha` is the first)
-- gives: considered_changes (one row for each change of the chosen ones' fixes, and for each that `is_only_read` by those)

CREATE TEMP TABLE all_changes AS
WITH
copies AS (
    SELECT DISTINCT l.merge_sha
    FROM (SELECT branch FROM policies WHERE is_release) b JOIN links l ON l.branch = b.branch
    WHERE l.kind IN ('backport_of', 'reverts') AND l.evidence <> 'same_subject' AND l.target_merge_sha IS NOT NULL
)
SELECT
    c.merge_sha, c.ordinal, c.branch, c.merged_at, o.merge_sha IS NOT NULL AS is_copy, b.is_upstream,
    -- An upstream's numbers are negative here, so that none equals one of the fork's.
    CASE WHEN b.is_upstream THEN -c.upstream_pr ELSE c.pr_number END AS pr_number,
    CASE WHEN b.is_release THEN c.title END AS branch_title
FROM copies o RIGHT JOIN ((SELECT branch, is_release, is_upstream FROM policies) b JOIN pr_history c ON c.branch = b.branch)
    ON c.merge_sha = o.merge_sha;

CREATE TEMP TABLE fix_groups AS
WITH
related AS (
    SELECT s.merge_sha, s.ordinal, s.is_copy, o.merge_sha AS other_sha, o.ordinal AS other_ordinal
    FROM (SELECT * FROM all_changes WHERE pr_number IS NOT NULL AND NOT is_copy) o
    JOIN all_changes s ON s.pr_number = o.pr_number AND s.ordinal <> o.ordinal
    WHERE o.merged_at BETWEEN s.merged_at - $grace AND s.merged_at + $grace
    UNION
    SELECT s.merge_sha, s.ordinal, s.is_copy, o.merge_sha, o.ordinal
    FROM (SELECT * FROM all_changes WHERE branch_title IS NOT NULL AND NOT is_copy) o
    JOIN all_changes s ON s.branch_title = o.branch_title AND s.branch <> o.branch
    WHERE o.merged_at BETWEEN s.merged_at - $grace AND s.merged_at + $grace
)
SELECT
    merge_sha, is_copy,
    CASE WHEN min(other_ordinal) < ordinal THEN first_value(other_sha ORDER BY other_ordinal) ELSE merge_sha END AS fix_sha,
    array_append(array_agg(arrow_cast(other_sha, 'Utf8')), arrow_cast(merge_sha, 'Utf8')) AS relatives
FROM related GROUP BY merge_sha, ordinal, is_copy;

CREATE TEMP TABLE considered_changes AS
WITH
members AS (
    SELECT g.merge_sha, unnest(g.relatives) AS relative
    FROM (SELECT DISTINCT g.fix_sha FROM fix_groups g JOIN chosen_changes c ON c.merge_sha = g.merge_sha) f
    JOIN fix_groups g ON g.fix_sha = f.fix_sha
    LEFT JOIN chosen_changes c ON c.merge_sha = g.merge_sha
    WHERE NOT g.is_copy OR c.merge_sha IS NOT NULL
)
SELECT merge_sha, bool_and(is_only_read) AS is_only_read FROM (
    SELECT merge_sha, false AS is_only_read FROM chosen_changes
    UNION ALL
    SELECT relative, relative <> merge_sha FROM members
)
GROUP BY merge_sha;
