-- Finds the fixes that the caller names for a plan.
--
-- needs: asked_fixes, numbered_changes
-- gives: named_changes (one row for each change and its `sha`; `is_commit` if that commit is meant alone)

-- include: backports/numbered.sql (numbers = asked_fixes)
-- include: backports/originals.sql (named = named_changes)
-- include: backports/fix_pairs.sql

-- An id may be as short as this.
SET shortest_id = 4;

CREATE TEMP TABLE named_commits AS
SELECT a.sha AS asked, m.sha, m.merge_sha, c.year
FROM asked_fixes a JOIN commits m ON left(m.sha, $shortest_id) = left(a.sha, $shortest_id) AND starts_with(m.sha, a.sha)
JOIN pr_history c ON c.merge_sha = m.merge_sha;

CREATE TEMP TABLE named_changes AS
SELECT merge_sha, merge_sha AS sha, year, false AS is_commit FROM numbered_changes
UNION
SELECT merge_sha, sha, year, true FROM named_commits;

CREATE TEMP TABLE refuse_fixes WITH (role = 'refusal') AS
SELECT
    concat(
        'no merged pull request ', CASE WHEN a.is_upstreams THEN 'upstream' END, '#', a.number,
        ' is in the lake; check the number, ingest again, or give --commit') AS message,
    'not_found' AS code
FROM asked_fixes a LEFT ANTI JOIN numbered_changes c ON c.number = a.number AND c.is_upstreams = a.is_upstreams
WHERE a.number IS NOT NULL
UNION ALL
SELECT
    CASE
        WHEN count(c.sha) = 0 THEN concat('no ingested branch has a commit ', a.sha, '; check the id, or ingest again')
        ELSE concat(count(DISTINCT c.sha), ' commits start with ', a.sha, '; give more of the id')
    END,
    CASE WHEN count(c.sha) = 0 THEN 'not_found' ELSE 'bad_request' END
FROM asked_fixes a LEFT JOIN named_commits c ON c.asked = a.sha WHERE a.sha IS NOT NULL
GROUP BY a.sha HAVING count(DISTINCT c.sha) <> 1;
