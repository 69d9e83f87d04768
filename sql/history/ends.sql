-- The commit that each of `asked_ends` names. No name stands for the trunk.

CREATE TEMP TABLE ingested_ends AS
WITH
candidates AS (
    SELECT e.role, b.tip_sha AS sha, CASE WHEN b.branch = e.name THEN 1 ELSE 3 END AS preference
    FROM asked_ends e JOIN branches b ON b.branch = e.name OR b.version = ltrim(e.name, 'v') OR (e.name IS NULL AND b.is_trunk)
    UNION ALL
    SELECT e.role, r.sha, CASE WHEN r.tag = e.name THEN 2 ELSE 4 END
    FROM asked_ends e JOIN releases r
        ON r.tag = e.name OR (r.is_primary AND regexp_like(e.name, '^v?[0-9]+\.[0-9]') AND version_key(r.tag) = version_key(e.name))
    WHERE r.ordinal IS NOT NULL
    UNION ALL
    SELECT e.role, min(c.sha), 5
    FROM (SELECT * FROM asked_ends WHERE length(name) >= 7) e JOIN commits c ON left(c.sha, 7) = lower(left(e.name, 7)) AND starts_with(c.sha, lower(e.name))
    GROUP BY e.role HAVING count(*) = 1
)
SELECT role, first_value(sha ORDER BY preference, sha) AS sha FROM candidates GROUP BY role;

-- A revision that only the clone has stands in the lake where its first parents meet it.
CREATE TEMP TABLE ends AS
WITH
lines AS (SELECT e.role, first_parents(e.name) AS line FROM asked_ends e LEFT ANTI JOIN ingested_ends i ON i.role = e.role),
parents AS (SELECT role, line[1] AS sha, unnest(line) AS parent, unnest(range(cardinality(line))) AS distance FROM lines)
SELECT role, sha, sha AS ingested_sha FROM ingested_ends
UNION ALL
SELECT p.role, min(p.sha), first_value(p.parent ORDER BY p.distance) FROM parents p JOIN commits c ON c.sha = p.parent GROUP BY p.role;
