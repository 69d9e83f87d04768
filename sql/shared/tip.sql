-- The branch that the caller asks about, and its history: `$branch`, by name or version, or else the trunk.
--
-- needs: $branch
-- gives: tip (the branch, or no row if none matches)
-- gives: mainline (one row for each change in the history of the branch)

CREATE TEMP TABLE tip AS
SELECT branch, reach, tip_sha, is_trunk FROM branches CROSS JOIN (SELECT array_agg(branch) AS names FROM branches)
WHERE CASE WHEN $branch IS NULL THEN is_trunk ELSE branch = branch_for($branch, names) END;

CREATE TEMP TABLE refuse_branch WITH (role = 'refusal') AS
SELECT
    CASE
        WHEN known IS NULL THEN 'the lake has no branch of this repository; fill it with `prlake ingest <path|url>`'
        ELSE concat('no ingested branch matches "', coalesce($branch, 'the trunk'), '"; the lake has ', known)
    END AS message,
    'not_found' AS code
FROM (SELECT count(*) AS matches FROM tip)
CROSS JOIN (SELECT string_agg(branch, ', ' ORDER BY branch) AS known FROM branches)
WHERE matches = 0;

-- The branch's own first-parent history, and the trunk's up to where the branch forked from it or last merged it.
CREATE TEMP TABLE mainline AS
SELECT c.merge_sha, c.ordinal, c.diff_read
FROM tip t JOIN pr_history c ON reaches(t.reach, c.ordinal)
WHERE c.branch = t.branch OR NOT t.is_trunk;
