-- The text of the task: what the caller wrote, then the issue or pull request that they named.
--
-- needs: issues, $issue, $max_body_characters, $pr, $task
-- gives: task (one row)

-- include: shared/issues.sql
-- include: shared/constants/body_length.sql

-- A pull request's text also names the functions that it changes, and up to this many of its files.
SET max_task_files = 30;

CREATE TEMP TABLE asked_pr AS
SELECT merge_sha, year, title, body, files FROM pr_history WHERE pr_number = $pr
UNION ALL
SELECT NULL, NULL, title, body, files FROM gh_items WHERE kind = 'pr' AND number = $pr
ORDER BY merge_sha NULLS LAST LIMIT 1;

CREATE TEMP TABLE task AS
WITH
-- Each is written as `file.function`, so that the file's name chooses among functions of the same name.
edited_functions AS (
    SELECT DISTINCT concat('`', regexp_replace(h.path, '^.*/|\.[^./]*$', '', 'g'), '.', h.symbol, '`') AS name
    FROM asked_pr p JOIN hunks h ON h.year = p.year AND h.merge_sha = p.merge_sha
    WHERE h.class = 'source' AND h.symbol IS NOT NULL
),
parts AS (
    SELECT 1 AS part, $task AS text
    UNION ALL
    SELECT 2, concat_ws(chr(10), title, left(body, $max_body_characters)) FROM issues WHERE key = $issue
    UNION ALL
    SELECT 2, concat_ws(
        chr(10), title, array_to_string(array_slice(files, 1, $max_task_files), ' '),
        (SELECT string_agg(name, ' ' ORDER BY name) FROM edited_functions), left(body, $max_body_characters)
    )
    FROM asked_pr
)
SELECT string_agg(text, chr(10) ORDER BY part) AS text, count(*) FILTER (WHERE part = 2) AS records FROM parts;

CREATE TEMP TABLE refuse_task WITH (role = 'refusal') AS
SELECT
    CASE
        WHEN $pr IS NOT NULL THEN concat('no pull request #', $pr, ' is in the lake; check the number, or ingest again')
        ELSE concat(
            'no tracker has an issue ', $issue,
            '; load issues with `prlake backfill-prs` or `prlake tracker link`, or give --body-file'
        )
    END AS message,
    'not_found' AS code
FROM task WHERE records = 0 AND ($pr IS NOT NULL OR $issue IS NOT NULL);
