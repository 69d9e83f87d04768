-- Finds the branches that a tracker's "fix version" field names for each fix.
--
-- needs: signals, policies, branch_names, issues, closings
-- gives: asked_changes (one row for each fix, as `shared/closings.sql` reads it)
-- gives: fix_versions (one row for each fix and named branch; `is_done` if the version is a record and not a plan)

-- include: shared/issues.sql
-- include: shared/closings.sql

-- A closing date with no time is read as the start of its day, so a change from later that day is still in time.
SET closing_margin = INTERVAL '1 day';

CREATE TEMP TABLE asked_changes AS SELECT merge_sha, pr_number, title, body, linked_issues FROM signals WHERE NOT is_from_upstream;

CREATE TEMP TABLE fix_versions AS
WITH
stated_versions AS (
    SELECT c.merge_sha, i.state, i.closed_at, unnest(i.fix_versions) AS version
    FROM closings c JOIN issues i ON i.key = c.key WHERE NOT c.is_mention
    UNION ALL
    SELECT f.merge_sha, t.state, t.closed_at, unnest(t.fix_versions)
    FROM tracker_items t JOIN signals f ON f.pr_number = t.number WHERE t.kind = 'pr'
),
-- One tracker often serves several products. A version counts only if the words before its numbers name this one.
product_names AS (
    SELECT unnest(['', 'release', 'version', regexp_replace(repo, '^.*/', '')]) AS name FROM branches
    UNION SELECT branch FROM branches
    UNION SELECT tag FROM releases WHERE is_primary
),
product_versions AS (
    SELECT DISTINCT s.version, regexp_match(s.version, '[0-9]+(?:\.[0-9]+)*')[1] AS numbers
    FROM (SELECT DISTINCT regexp_replace(lower(name), '[^a-z]*v?[0-9].*', '') AS prefix FROM product_names) n
    JOIN stated_versions s ON regexp_replace(lower(s.version), '[^a-z]*v?[0-9].*', '') = n.prefix
),
-- A release that has no branch of its version belongs to the branch that it was made on.
best_branches AS (
    SELECT
        v.version, min(r.released_at) AS released_at,
        min(coalesce(branch_for(v.version, n.names), branch_for(v.numbers, n.names), r.branch)) AS branch
    FROM branch_names n CROSS JOIN product_versions v
    LEFT JOIN (policies b JOIN releases r ON r.branch = b.branch AND b.is_release)
        ON r.tag = v.version OR (r.is_primary AND r.version = v.numbers AND NOT r.is_prerelease)
    GROUP BY v.version
)
SELECT s.merge_sha, b.branch,
    -- A version is only a plan while the issue is open, or if the change came after the issue was closed or the
    -- version was released.
    bool_or(s.state <> 'open' AND coalesce(f.merged_at < least(s.closed_at + $closing_margin, b.released_at), true))
        AS is_done
FROM best_branches b JOIN stated_versions s ON s.version = b.version JOIN signals f ON f.merge_sha = s.merge_sha
WHERE b.branch IS NOT NULL
GROUP BY s.merge_sha, b.branch;
