-- What every report says of a branch, whatever it lists.
--
-- needs: policies, branch_tags, unjudged
-- gives: branch_remarks (one row for each branch; the table `branch_policies` describes the columns)

-- include: backports/tags.sql
-- include: backports/unjudged.sql

-- A busy repository has hundreds of topic branches. `prlake branches` lists them all.
SET most_named_refs = 8;

CREATE TEMP TABLE branch_remarks AS
WITH
own_changes AS (
    SELECT c.branch, c.ordinal FROM (SELECT branch FROM policies WHERE is_release) b JOIN pr_history c ON c.branch = b.branch
),
unreleased AS (
    SELECT c.branch, count(*) AS changes
    FROM (SELECT branch, reach FROM branch_tags WHERE NOT is_prerelease) t
    RIGHT ANTI JOIN own_changes c ON CASE WHEN t.branch = c.branch THEN reaches(t.reach, c.ordinal) END
    GROUP BY c.branch
),
unjudged_refs AS (
    SELECT concat(
        'Not judged, though they have recent work of their own: ',
        string_agg(CASE WHEN is_named THEN name END, ', ' ORDER BY rank),
        CASE WHEN NOT bool_and(is_named)
            THEN concat(', and ', count(*) FILTER (WHERE NOT is_named), ' more that `prlake branches` lists')
        END,
        '. Add one with `prlake ingest --branch ', first_value(name ORDER BY rank), '`.') AS note
    FROM (SELECT *, rank = 1 OR (rank <= $most_named_refs AND NOT is_bot) AS is_named FROM unjudged)
    HAVING count(*) > 0
)
SELECT b.branch, coalesce(u.changes, 0) AS unreleased_changes, n.note AS unjudged_note
FROM policies b LEFT JOIN unreleased u ON u.branch = b.branch LEFT JOIN unjudged_refs n ON true;
