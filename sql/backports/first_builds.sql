-- Finds the first CI run and the first release tags that have a change, on each branch that has it.
--
-- needs: policies, originals, named_parts, named_verdicts, kept_on_trunk, branch_tags
-- gives: result (one row each for the first run, release and pre-release, on each branch that has the change)

-- include: backports/tags.sql

-- The commit that brought the change to each branch: its backport, else the commit that was named, else its merge.
CREATE TEMP TABLE landed_commits AS
WITH
covered AS (
    SELECT v.branch, v.exact, v.backport_sha, f.source_branch, coalesce(v.backport_sha, v.part_sha, v.merge_sha) AS sha
    FROM (SELECT DISTINCT merge_sha, branch AS source_branch FROM originals) f
    JOIN named_verdicts v ON v.merge_sha = f.merge_sha
    WHERE v.verdict = 'covered' AND (v.is_ancestor OR v.backport_sha IS NOT NULL)
    UNION ALL
    SELECT k.branch, true, NULL, k.branch AS source_branch, coalesce(n.sha, k.merge_sha)
    FROM kept_on_trunk k JOIN named_parts n ON n.merge_sha = k.merge_sha
)
SELECT c.*, b.age, m.ordinal, m.committed_at, o.pr_number AS backport_pr
FROM policies b JOIN covered c ON c.branch = b.branch JOIN commits m ON m.sha = c.sha
LEFT JOIN pr_history o ON o.merge_sha = c.backport_sha;

-- A run of the commit itself wins over a run of a descendant. A run that was skipped or cancelled built nothing.
CREATE TEMP TABLE first_runs AS
SELECT
    c.*, r.id, r.name, r.version, r.sha AS built_sha, r.started_at, r.status, r.url,
    starts_with(c.sha, r.sha) AS is_same_commit
FROM (SELECT * FROM landed_commits WHERE branch = source_branch OR backport_sha IS NOT NULL) c
JOIN builds r ON starts_with(c.sha, r.sha) OR is_ancestor(c.sha, r.sha)
WHERE coalesce(r.status, '') NOT IN ('skipped', 'cancelled', 'canceled', 'aborted', 'not_built')
QUALIFY row_number() OVER (
    PARTITION BY c.branch, c.sha ORDER BY starts_with(c.sha, r.sha) DESC, r.started_at, r.source, r.id
) = 1;

CREATE TEMP TABLE first_runs_and_releases AS
SELECT
    'build' AS kind, branch, name, id AS build_id, version, built_sha AS sha, started_at AS at, status, url,
    is_same_commit AND exact AS exact, backport_sha, backport_pr, age
FROM first_runs
UNION ALL
SELECT
    'release', c.branch, t.tag, NULL, t.version, t.sha, t.released_at, NULL, NULL,
    c.exact, c.backport_sha, c.backport_pr, c.age
FROM landed_commits c LEFT JOIN branch_tags t ON t.branch = c.branch AND NOT t.is_prerelease AND reaches(t.reach, c.ordinal)
QUALIFY row_number() OVER (PARTITION BY c.branch, c.sha ORDER BY t.released_at, t.key) = 1
UNION ALL
-- A pre-release is listed if it came before the first release.
SELECT 'prerelease', branch, tag, NULL, version, sha, released_at, NULL, NULL, exact, backport_sha, backport_pr, age
FROM (
    SELECT t.*, c.exact, c.backport_sha, c.backport_pr, c.age
    FROM landed_commits c JOIN branch_tags t ON t.branch = c.branch AND reaches(t.reach, c.ordinal)
    QUALIFY row_number() OVER (PARTITION BY c.branch, c.sha ORDER BY t.released_at, t.key) = 1
)
WHERE is_prerelease;

CREATE TEMP TABLE summary WITH (role = 'summary') AS
SELECT c.pr_number, c.merge_sha, c.title
FROM (SELECT DISTINCT merge_sha FROM originals) o JOIN pr_history c ON c.merge_sha = o.merge_sha ORDER BY c.ordinal;

CREATE TEMP TABLE epistemic WITH (role = 'epistemic') AS
SELECT
    CASE
        WHEN bool_or(NOT exact) THEN 'heuristic'
        WHEN (SELECT count(*) FROM first_runs WHERE NOT is_same_commit) > 0 THEN 'lower_bound'
        ELSE 'exact'
    END AS epistemic
FROM landed_commits;

CREATE TEMP TABLE skipped WITH (role = 'skipped') AS
SELECT 'builds' AS leg, 'no_forge_data' AS cause FROM (SELECT count(*) AS runs FROM builds) WHERE runs = 0
UNION ALL
SELECT DISTINCT 'earlier_builds', 'runs_begin_later'
FROM (SELECT min(started_at) AS at FROM builds) b CROSS JOIN first_runs WHERE NOT is_same_commit AND committed_at < b.at
UNION ALL
SELECT DISTINCT 'some_backports', reason FROM named_verdicts WHERE verdict = 'unknown';

CREATE TEMP TABLE notes WITH (role = 'notes') AS
SELECT DISTINCT 'Where no run names the commit itself, an earlier one that the lake lacks may have had it.' AS note
FROM first_runs WHERE NOT is_same_commit
UNION ALL
SELECT 'No run in the lake has it.'
FROM (SELECT count(*) AS runs FROM builds) CROSS JOIN (SELECT count(*) AS found FROM first_runs)
WHERE runs > 0 AND found = 0
UNION ALL
SELECT concat('Not listed, because they reverted it or have only a part: ', string_agg(branch, ', ' ORDER BY branch), '.')
FROM named_verdicts WHERE reason IN ('backport_reverted', 'partial', 'merge_dropped') HAVING count(*) > 0
UNION ALL
SELECT concat('Not listed, because they lack that commit: ', string_agg(branch, ', ' ORDER BY branch), '.')
FROM named_verdicts WHERE part_sha IS NOT NULL AND reason IN ('fix_absent', 'code_diverged') HAVING count(*) > 0;

SELECT * EXCLUDE (age) FROM first_runs_and_releases ORDER BY kind = 'prerelease', kind, age;
