-- Finds the branches that a tracker's "fix version" field names for each fix.
--
-- needs: fixes, policies, issues, closings
-- gives: asked_changes (one row for each fix, as `shared/closings.sql` reads it)
-- gives: fix_versions (one row for each fix and named branch; `is_done` if the version is a record and not a plan)

-- include: shared/issues.sql
-- include: shared/closings.sql

-- A version means the branch of that name, else the branch with that tag, else the branch with the longest version
-- that it extends. That last kind of match scores the version's length, so the first two score more than any length.
SET branch_name_score = 1000;
SET tag_score = 100;

-- A closing date with no time is read as the start of its day, so a change from later that day is still in time.
SET closing_margin = INTERVAL '1 day';

CREATE TEMP TABLE asked_changes AS SELECT merge_sha, pr_number, title, body, linked_issues FROM fixes;

CREATE TEMP TABLE fix_versions AS
WITH
stated_versions AS (
    SELECT c.merge_sha, i.state, i.closed_at, unnest(i.fix_versions) AS version
    FROM closings c JOIN issues i ON i.key = c.key WHERE NOT c.is_mention
    UNION ALL
    SELECT f.merge_sha, t.state, t.closed_at, unnest(t.fix_versions)
    FROM tracker_items t JOIN fixes f ON f.pr_number = t.number WHERE t.kind = 'pr'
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
matching_branches AS (
    SELECT
        v.version, b.branch,
        CASE WHEN b.branch = v.version THEN $branch_name_score ELSE length(b.version) END AS score, NULL AS released_at
    FROM product_versions v
    JOIN policies b ON b.branch = v.version OR starts_with(concat(v.numbers, '.'), b.version || '.')
    UNION ALL
    SELECT v.version, r.branch, $tag_score, r.released_at
    FROM product_versions v
    JOIN releases r ON r.tag = v.version OR (r.is_primary AND r.version = v.numbers AND NOT r.is_prerelease)
    WHERE r.branch NOT IN (SELECT branch FROM policies WHERE is_trunk)
),
best_branches AS (
    SELECT version, first_value(branch ORDER BY score DESC, branch) AS branch, min(released_at) AS released_at
    FROM matching_branches GROUP BY version
)
SELECT s.merge_sha, b.branch,
    -- A version is only a plan while the issue is open, or if the change came after the issue was closed or the
    -- version was released.
    bool_or(s.state <> 'open' AND coalesce(f.merged_at < least(s.closed_at + $closing_margin, b.released_at), true))
        AS is_done
FROM best_branches b JOIN stated_versions s ON s.version = b.version JOIN fixes f ON f.merge_sha = s.merge_sha
GROUP BY s.merge_sha, b.branch;
