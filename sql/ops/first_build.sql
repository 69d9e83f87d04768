-- The first CI run and the first release tags that have a change, itself or by a backport.

-- include: backports/policies.sql
-- include: backports/named.sql

-- A branch that ended before the change can have it only if it was made there first.
CREATE TEMP TABLE pairs AS
SELECT c.merge_sha, b.branch
FROM (SELECT DISTINCT merge_sha FROM originals) o JOIN pr_history c ON c.merge_sha = o.merge_sha
JOIN policies b ON b.tip_at >= c.merged_at - $grace OR reaches(b.reach, c.ordinal);

-- include: backports/verdicts.sql
-- include: backports/tags.sql

-- The commit by which each branch has the change.
CREATE TEMP TABLE carriers AS
WITH
asked AS (SELECT n.merge_sha, n.sha FROM named n WHERE n.sha <> n.merge_sha AND $commit IS NOT NULL),
chosen AS (
    SELECT v.branch, v.exact, v.backport_sha, f.source_branch, coalesce(v.backport_sha, a.sha, v.merge_sha) AS sha
    FROM fixes f JOIN verdicts v ON v.merge_sha = f.merge_sha LEFT JOIN asked a ON a.merge_sha = v.merge_sha
    WHERE v.verdict = 'covered' AND (v.is_ancestor OR v.backport_sha IS NOT NULL)
)
SELECT c.*, b.age, m.ordinal, o.pr_number AS backport_pr
FROM policies b JOIN chosen c ON c.branch = b.branch JOIN commits m ON m.sha = c.sha
LEFT JOIN own_changes o ON o.branch = c.branch AND o.merge_sha = c.backport_sha;

-- A run that was skipped or cancelled built nothing.
CREATE TEMP TABLE first_runs AS
SELECT c.*, r.id, r.name, r.version, r.sha AS built_sha, r.started_at, r.status, r.url, starts_with(c.sha, r.sha) AS is_own
FROM (SELECT * FROM carriers WHERE branch = source_branch OR backport_sha IS NOT NULL) c
JOIN builds r ON starts_with(c.sha, r.sha) OR is_ancestor(c.sha, r.sha)
WHERE coalesce(r.status, '') NOT IN ('skipped', 'cancelled', 'canceled', 'aborted', 'not_built')
QUALIFY row_number() OVER (PARTITION BY c.branch, c.sha ORDER BY starts_with(c.sha, r.sha) DESC, r.started_at, r.source, r.id) = 1;

CREATE TEMP TABLE firsts AS
SELECT 'build' AS kind, branch, name, id AS build_id, version, built_sha AS sha, started_at AS at, status, url, is_own AND exact AS exact, backport_sha, backport_pr, age
FROM first_runs
UNION ALL
SELECT 'release', c.branch, t.tag, NULL, t.version, t.sha, t.released_at, NULL, NULL, c.exact, c.backport_sha, c.backport_pr, c.age
FROM carriers c LEFT JOIN branch_tags t ON t.branch = c.branch AND reaches(t.reach, c.ordinal)
QUALIFY row_number() OVER (PARTITION BY c.branch, c.sha ORDER BY t.released_at, version_key(t.tag)) = 1;

CREATE TEMP TABLE summary AS SELECT pr_number, merge_sha, title FROM fixes;

CREATE TEMP TABLE epistemic AS
SELECT CASE WHEN bool_or(NOT exact) THEN 'heuristic' WHEN (SELECT count(*) FROM first_runs WHERE NOT is_own) > 0 THEN 'lower_bound' ELSE 'exact' END AS epistemic
FROM carriers;

CREATE TEMP TABLE skipped AS
SELECT 'builds' AS leg, 'no_forge_data' AS cause FROM (SELECT count(*) AS runs FROM builds) WHERE runs = 0
UNION ALL
SELECT DISTINCT 'some_backports', reason FROM verdicts WHERE verdict = 'unknown';

CREATE TEMP TABLE notes AS
SELECT DISTINCT 'What was named is a backport, so this is about its original.' AS note FROM originals WHERE is_by_backport
UNION ALL
SELECT DISTINCT 'Where no run names the commit itself, an earlier one that the lake lacks may have had it.' AS note FROM first_runs WHERE NOT is_own
UNION ALL
SELECT 'No run in the lake has it.' FROM (SELECT count(*) AS runs FROM builds) CROSS JOIN (SELECT count(*) AS found FROM first_runs) WHERE runs > 0 AND found = 0
UNION ALL
SELECT concat('Not listed, because they reverted it or have only a part: ', string_agg(branch, ', ' ORDER BY branch), '.')
FROM verdicts WHERE reason IN ('backport_reverted', 'partial', 'merge_dropped') HAVING count(*) > 0;

SELECT * EXCLUDE (age) FROM firsts ORDER BY kind, age;
