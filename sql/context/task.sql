-- The text of the task. A pull request also names the files and functions that it changes.

-- include: shared/issues.sql

CREATE TEMP TABLE asked_pr AS
SELECT merge_sha, year, title, body, files FROM pr_history WHERE pr_number = $pr
UNION ALL
SELECT NULL, NULL, title, body, files FROM gh_items WHERE kind = 'pr' AND number = $pr
ORDER BY merge_sha NULLS LAST LIMIT 1;

CREATE TEMP TABLE task AS
WITH
edited AS (
    SELECT DISTINCT concat('`', regexp_replace(h.path, '^.*/|\.[^./]*$', '', 'g'), '.', h.symbol, '`') AS name
    FROM asked_pr p JOIN hunks h ON h.year = p.year AND h.merge_sha = p.merge_sha WHERE h.class = 'source' AND h.symbol IS NOT NULL
),
parts AS (
    SELECT 1 AS place, $task AS text
    UNION ALL
    SELECT 2, concat_ws(chr(10), title, left(body, 200000)) FROM issues WHERE key = $issue
    UNION ALL
    SELECT 2, concat_ws(chr(10), title, array_to_string(array_slice(files, 1, 30), ' '), (SELECT string_agg(name, ' ' ORDER BY name) FROM edited), left(body, 200000))
    FROM asked_pr
)
SELECT string_agg(text, chr(10) ORDER BY place) AS text, count(*) FILTER (WHERE place = 2) AS records FROM parts;

CREATE TEMP TABLE refuse_task AS
SELECT
    CASE
        WHEN $pr IS NOT NULL THEN concat('no pull request #', $pr, ' is in the lake; check the number, or ingest again')
        ELSE concat('no tracker has an issue ', $issue, '; load issues with `prlake backfill-prs` or `prlake tracker link`, or give --body-file')
    END AS message
FROM task WHERE records = 0 AND ($pr IS NOT NULL OR $issue IS NOT NULL);
