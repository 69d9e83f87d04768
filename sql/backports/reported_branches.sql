-- Picks the branches to report on: those that the caller names, or else all that are not end-of-life.
--
-- needs: policies, branch_names, line_tags, $branch
-- gives: asked_branches (one row for each name in `$branch` and the branch that it means; null if none)
-- gives: reported_branches (the row of `policies` for each branch to report on)

-- A name is a branch, a version or a release tag.
CREATE TEMP TABLE asked_branches AS
SELECT a.name, coalesce(branch_for(a.name, n.names), branch_for(t.version, n.names)) AS branch
FROM branch_names n CROSS JOIN (SELECT unnest($branch) AS name) a
LEFT JOIN line_tags t ON t.tag = a.name AND t.package = '';

CREATE TEMP TABLE refuse_branch WITH (role = 'refusal') AS
SELECT
    CASE
        WHEN a.name = k.upstream THEN concat(a.name, ' is the upstream, which only gives fixes; name one of ', k.known)
        ELSE concat(
            'no ingested branch matches "', a.name, '"; the lake has ', k.known, ' (add one with `prlake ingest --branch`)')
    END AS message,
    'not_found' AS code
FROM asked_branches a
CROSS JOIN (
    SELECT
        string_agg(CASE WHEN NOT is_upstream THEN branch END, ', ' ORDER BY age) AS known,
        max(CASE WHEN is_upstream THEN branch END) AS upstream
    FROM policies
) k
WHERE cardinality($branch) > 0 AND a.branch IS NULL;

CREATE TEMP TABLE reported_branches AS
SELECT * FROM policies WHERE cardinality($branch) = 0 AND policy IN ('active', 'security')
UNION ALL
SELECT * FROM policies WHERE cardinality($branch) > 0 AND branch IN (SELECT branch FROM asked_branches);
