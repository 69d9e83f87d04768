-- Which release branches lack which recent changes.

-- include: backports/policies.sql

CREATE TEMP TABLE span AS
SELECT coalesce($since, as_of - $window) AS since, as_of FROM policies WHERE is_trunk;

CREATE TEMP TABLE refuse_empty_span AS
SELECT concat('the newest change is of ', to_char(as_of, '%Y-%m-%d'), ', so there is nothing to check; give an earlier --since') AS message
FROM span WHERE $check AND since > as_of AND NOT $is_one_of_all;

-- Every change of the trunk is judged on every branch that is reported on or took backports,
-- because a backport to an older branch is what makes an unmarked change wanted. A fix made on a
-- branch is judged on the trunk and on the newer branches.
CREATE TEMP TABLE pairs AS
WITH
recent AS (
    SELECT c.merge_sha, c.title, c.touches_source, b.is_trunk, b.age
    FROM span s CROSS JOIN (SELECT branch, is_trunk, age FROM policies) b JOIN pr_history c ON c.branch = b.branch
    WHERE c.merged_at >= s.since
),
targets AS (
    SELECT b.branch FROM span s CROSS JOIN policies b LEFT JOIN reported_branches r ON r.branch = b.branch
    WHERE NOT b.is_trunk AND (r.branch IS NOT NULL OR b.tip_at >= s.since)
),
copied AS (
    SELECT merge_sha FROM links WHERE kind IN ('backport_of', 'reverts') AND evidence <> 'same_subject'
),
branch_fixes AS (
    SELECT r.merge_sha, r.age FROM copied c RIGHT ANTI JOIN recent r ON r.merge_sha = c.merge_sha
    WHERE NOT r.is_trunk AND r.touches_source
)
SELECT r.merge_sha, t.branch FROM targets t CROSS JOIN recent r WHERE r.is_trunk
UNION ALL
SELECT f.merge_sha, b.branch
FROM (SELECT branch, age FROM policies WHERE is_trunk UNION SELECT branch, age FROM reported_branches) b
JOIN (
    SELECT DISTINCT m.merge_sha, f.age FROM branch_fixes f JOIN commits m ON m.merge_sha = f.merge_sha
    WHERE regexp_like(m.message, $security_pattern) OR regexp_like(m.subject, $fix_title_pattern)
) f ON b.age < f.age;

-- include: backports/verdicts.sql
-- include: backports/tiers.sql

CREATE TEMP TABLE chosen AS
SELECT *,
    -- Scope `all` is for counting, and a trial costs more than all the rest of a row.
    coalesce($scope, '') <> 'all' AS is_traced,
    dismissed IS NULL AND (tier = 'wanted' OR (tier = 'unmarked' AND coalesce($scope, '') <> 'all')) AS is_tried
FROM tiered
WHERE
    CASE
        -- If the trunk has a change of its own for a branch's fix, the rows of that change say it all.
        WHEN source_branch <> trunk THEN tier = 'wanted' AND verdict IN ('gap', 'unknown') AND is_open_on_trunk
        WHEN $scope = 'all' OR tier = 'wanted' THEN true
        WHEN $scope = 'wanted' THEN false
        -- The branch keeps a backport of what the trunk has since taken out.
        WHEN trunk_revert_sha IS NOT NULL AND verdict = 'covered' THEN true
        WHEN $scope = 'fixes' THEN tier = 'unmarked'
        ELSE tier = 'unmarked' AND (is_newest OR cardinality($branch) > 0)
    END;

CREATE TEMP TABLE covered_branches AS SELECT branch FROM reported_branches;

-- Gaps that would be listed if they touched any source.
CREATE TEMP TABLE folded AS
SELECT branch, count(*) AS changes FROM tiered
WHERE coalesce($scope, '') <> 'all' AND verdict = 'gap' AND tier = 'other' AND policy = 'active' AND NOT touches_source
    AND (is_on_older OR (fix_signal IS NOT NULL AND ($scope = 'fixes' OR ($scope IS NULL AND is_newest))))
GROUP BY branch;

-- include: backports/report.sql

CREATE TEMP TABLE notes_span AS
SELECT concat('Covers the changes since ', to_char(since, '%Y-%m-%d'), '. The newest in the lake is of ', to_char(as_of, '%Y-%m-%d'), '.') AS note
FROM span;

-- include: backports/presentation.sql
