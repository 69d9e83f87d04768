-- Resolves the names in `asked_revisions` to commits. A null name stands for the trunk.
--
-- `sha` is the commit itself, and `ingested_sha` the nearest commit that the lake has.
--
-- needs: asked_revisions, $sha_prefix_length
-- gives: revisions (one row for each `role` whose name matches a commit)

-- include: shared/constants/sha_prefix.sql

-- In order of preference: a branch by name, a tag by name, a branch by version, a tag by version, a commit id.
CREATE TEMP TABLE ingested_revisions AS
WITH
matches AS (
    SELECT e.role, b.tip_sha AS sha, CASE WHEN b.branch = e.name THEN 1 ELSE 3 END AS preference
    FROM (SELECT array_agg(branch) AS names FROM branches) n CROSS JOIN asked_revisions e
    -- A longer version than the branch's names a release, which may not exist.
    JOIN branches b ON (b.branch = branch_for(e.name, n.names) AND (b.branch = e.name OR b.version = ltrim(e.name, 'v')))
        OR (e.name IS NULL AND b.is_trunk)
    UNION ALL
    SELECT e.role, r.sha, CASE WHEN r.tag = e.name THEN 2 ELSE 4 END
    FROM asked_revisions e
    JOIN releases r ON r.tag = e.name
        OR (r.is_primary AND regexp_like(e.name, '^v?[0-9]+\.[0-9]') AND version_key(r.tag) = version_key(e.name))
    WHERE r.ordinal IS NOT NULL
    UNION ALL
    SELECT e.role, min(c.sha), 5
    FROM (SELECT * FROM asked_revisions WHERE length(name) >= $sha_prefix_length) e
    JOIN commits c ON left(c.sha, $sha_prefix_length) = lower(left(e.name, $sha_prefix_length))
        AND starts_with(c.sha, lower(e.name))
    GROUP BY e.role HAVING count(*) = 1
)
SELECT role, first_value(sha ORDER BY preference, sha) AS sha FROM matches GROUP BY role;

-- For a revision that only the clone has, follow its first parents until one is in the lake.
CREATE TEMP TABLE revisions AS
WITH
chains AS (
    SELECT e.role, first_parents(e.name) AS shas
    FROM asked_revisions e LEFT ANTI JOIN ingested_revisions i ON i.role = e.role
),
parents AS (
    SELECT role, shas[1] AS sha, unnest(shas) AS parent, unnest(range(cardinality(shas))) AS distance FROM chains
)
SELECT role, sha, sha AS ingested_sha FROM ingested_revisions
UNION ALL
SELECT p.role, min(p.sha), first_value(p.parent ORDER BY p.distance)
FROM parents p JOIN commits c ON c.sha = p.parent GROUP BY p.role;
