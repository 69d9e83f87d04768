-- Counts the rows of a report for each branch, and the changes that the branch itself took.
--
-- needs: report, policies, branches_in_report, branch_remarks
-- gives: summary (one row for each branch, newest first)

CREATE TEMP TABLE summary WITH (role = 'summary') AS
WITH
-- The changes of one pull request count once.
fix_rows AS (
    SELECT
        branch, verdict, tier, dismissed IS NOT NULL AS is_dismissed,
        bool_or(backport_sha IS NOT NULL AND first_tag IS NULL) AS is_unreleased
    FROM report GROUP BY 1, 2, 3, 4, fix_sha
),
counts AS (
    SELECT
        branch,
        count(*) FILTER (WHERE verdict = 'gap' AND NOT is_dismissed AND tier = 'wanted') AS wanted_gaps,
        count(*) FILTER (WHERE verdict = 'gap' AND NOT is_dismissed AND tier = 'unmarked') AS unmarked_gaps,
        count(*) FILTER (WHERE verdict = 'gap' AND NOT is_dismissed AND tier = 'other') AS other_gaps,
        count(*) FILTER (WHERE verdict = 'pending' AND NOT is_dismissed) AS pending,
        count(*) FILTER (WHERE verdict = 'unknown' AND NOT is_dismissed) AS unknown,
        count(*) FILTER (WHERE verdict = 'covered') AS covered,
        count(*) FILTER (WHERE verdict = 'covered' AND is_unreleased) AS unreleased,
        count(*) FILTER (WHERE verdict = 'not_affected') AS not_affected,
        count(*) FILTER (WHERE verdict IN ('gap', 'pending', 'unknown') AND is_dismissed) AS dismissed
    FROM fix_rows GROUP BY branch
),
own_counts AS (
    SELECT c.branch, count(*) AS merged
    FROM (policies p JOIN branches_in_report r ON r.branch = p.branch AND NOT p.is_trunk)
    JOIN pr_history c ON c.branch = r.branch AND c.merged_at >= r.since
    GROUP BY c.branch
)
SELECT
    p.branch, p.version, p.is_trunk, p.policy, p.basis, p.active_at, r.branch IS NOT NULL AS is_reported,
    coalesce(c.wanted_gaps, 0) AS wanted_gaps,
    -- Null where the branch was not asked for unmarked fixes.
    CASE WHEN c.unmarked_gaps > 0 OR r.lists_unmarked THEN coalesce(c.unmarked_gaps, 0) END AS unmarked_gaps,
    coalesce(c.other_gaps, 0) AS other_gaps, coalesce(c.pending, 0) AS pending, coalesce(c.unknown, 0) AS unknown,
    coalesce(c.covered, 0) AS covered, coalesce(c.unreleased, 0) AS unreleased,
    coalesce(c.not_affected, 0) AS not_affected, coalesce(c.dismissed, 0) AS dismissed,
    coalesce(r.no_source, 0) AS no_source, coalesce(r.before_range, 0) AS before_range,
    CASE WHEN r.branch IS NOT NULL AND NOT p.is_trunk THEN coalesce(o.merged, 0) END AS merged,
    CASE WHEN r.branch IS NOT NULL AND NOT p.is_trunk THEN m.unreleased_changes END AS merged_unreleased,
    p.parent, p.tip_sha, max(r.since) OVER () AS since
FROM policies p
JOIN branch_remarks m ON m.branch = p.branch
LEFT JOIN branches_in_report r ON r.branch = p.branch
LEFT JOIN counts c ON c.branch = p.branch
LEFT JOIN own_counts o ON o.branch = p.branch
ORDER BY p.age;

CREATE TEMP TABLE notes_before_range WITH (role = 'notes') AS
SELECT concat(
    'Open rows of wanted fixes outside that time range: ', sum(before_range),
    '. They are neither listed nor checked; a report with no --since or --days has them.') AS note
FROM branches_in_report HAVING sum(before_range) > 0;
