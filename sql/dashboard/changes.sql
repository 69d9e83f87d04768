-- The changes that the cells of the matrix name, for their titles and links, and with their commits for the search.
--
-- gives: result (one row for each change)

WITH
named AS (
    SELECT unnest(array_concat(
        arrow_cast([merge_sha, backport_sha, cause_sha, revert_sha, trunk_revert_sha, replaced_by, follows_sha], 'List(Utf8)'),
        needs
    )) AS sha, merge_sha
    FROM backport_gaps(scope => 'fixes')
),
all_named AS (
    SELECT sha FROM named
    UNION
    SELECT unnest(array_concat(
        arrow_cast([v.backport_sha, v.cause_sha, v.revert_sha, v.replaced_by], 'List(Utf8)'), arrow_cast(v.needs, 'List(Utf8)')
    ))
    FROM (SELECT DISTINCT merge_sha FROM named) f JOIN verdicts v ON v.merge_sha = f.merge_sha
)
SELECT
    c.merge_sha, c.branch, c.pr_number, c.upstream_pr, c.title,
    array_agg(named_struct('sha', arrow_cast(m.sha, 'Utf8'), 'subject', arrow_cast(m.subject, 'Utf8')) ORDER BY m.ordinal)
        FILTER (WHERE m.sha <> c.merge_sha) AS commits
FROM all_named n JOIN pr_history c ON c.merge_sha = n.sha JOIN commits m ON m.merge_sha = c.merge_sha
GROUP BY 1, 2, 3, 4, 5 ORDER BY 1;
