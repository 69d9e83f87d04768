-- The issues that are most like a draft, and the pull requests that may already address it.

-- include: shared/issues.sql

CREATE TEMP TABLE draft_issue AS
SELECT ltrim(concat_ws(chr(10), $text, i.title, left(i.body, 200000)), ' ' || chr(9) || chr(10) || chr(13)) AS text FROM (SELECT 1) LEFT JOIN issues i ON i.key = $issue;

CREATE TEMP TABLE refuse_issue AS
SELECT concat('no tracker has an issue ', $issue, '; load issues with `prlake backfill-prs` or `prlake tracker link`, or add --title') AS message
FROM draft_issue WHERE text = ''
UNION ALL
SELECT 'the lake has no issues, so the check cannot pass; load them with `prlake backfill-prs` or `prlake tracker link`'
FROM (SELECT count(*) AS items FROM issues) WHERE items = 0 AND coalesce($fail_on, '') <> '' AND $synced_at IS NULL;

-- include: duplicates/issues.sql
-- include: duplicates/verdict.sql with alike=alike_issues

-- The same text, as the draft of a pull request.
CREATE TEMP TABLE tip AS SELECT branch, version, reach, tip_sha, tip_at, as_of, is_trunk FROM branches WHERE is_trunk;

CREATE TEMP TABLE draft AS
WITH
written AS (SELECT DISTINCT r['path'] AS path FROM (SELECT unnest(code_references(text)) AS r FROM draft_issue) WHERE r['path'] IS NOT NULL),
named AS (
    SELECT f.path FROM written w JOIN (SELECT f.path FROM tip t JOIN files f ON f.branch = t.branch) f ON split_part(f.path, '/', -1) = split_part(w.path, '/', -1)
    WHERE ends_with(concat('/', w.path), concat('/', f.path)) OR ends_with(f.path, concat('/', w.path))
    QUALIFY count(*) OVER (PARTITION BY w.path) <= 2
)
SELECT left(split_part(text, chr(10), 1), 2000) AS title, '' AS symbols, paths, CAST(NULL AS BIGINT) AS pr_number, false AS is_for_other_branch
FROM draft_issue CROSS JOIN (SELECT array_agg(DISTINCT path) AS paths FROM named) CROSS JOIN verdict WHERE verdict <> 'duplicate_of';

CREATE TEMP TABLE draft_issues AS SELECT $issue AS key WHERE $issue IS NOT NULL;
CREATE TEMP TABLE draft_hunks AS SELECT '' AS hunk WHERE false;
CREATE TEMP TABLE own_commits AS SELECT '' AS sha WHERE false;

CREATE TEMP TABLE asked_changes AS
SELECT c.merge_sha, c.pr_number, c.title, c.body, c.linked_issues, c.ordinal
FROM (SELECT 1 FROM issues LIMIT 1) CROSS JOIN pr_history c;

-- include: shared/closings.sql
-- include: duplicates/pulls.sql
-- include: duplicates/scores.sql

-- A pull request may address an issue, but it is not its duplicate.
CREATE TEMP TABLE related_prs AS
SELECT * EXCLUDE (place) REPLACE ('related' AS verdict) FROM alike_pulls WHERE verdict <> 'none' ORDER BY place;

CREATE TEMP TABLE skipped AS
SELECT 'issues' AS leg, 'no_tracker' AS cause FROM (SELECT count(*) AS items FROM issues) WHERE items = 0 AND $synced_at IS NULL;

CREATE TEMP TABLE notes AS
SELECT 'A title alone is never a duplicate; add --body-file.' AS note FROM issue_words HAVING bool_and(in_title)
UNION ALL
SELECT 'The draft has no word to compare.' FROM issue_words HAVING count(*) = 0
UNION ALL
SELECT 'A score is likeness of words, not proof.';

WITH
fixes AS (
    SELECT k.key,
        array_agg(CASE WHEN c.pr_number IS NULL THEN c.merge_sha ELSE CAST(c.pr_number AS VARCHAR) END ORDER BY c.ordinal) AS fixed_by
    FROM alike_issues a JOIN closings k ON k.key = a.key AND NOT k.is_mention JOIN asked_changes c ON c.merge_sha = k.merge_sha GROUP BY k.key
)
SELECT a.key, TRY_CAST(a.key AS BIGINT) AS number, a.tracker, a.state, a.title, a.closed_at, a.url, a.score, a.verdict, a.evidence, f.fixed_by
FROM alike_issues a LEFT JOIN fixes f ON f.key = a.key WHERE a.place <= $limit ORDER BY a.place;
