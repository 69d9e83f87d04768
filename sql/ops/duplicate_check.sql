-- The issues that are most like a draft, and the pull requests that may already address it.
--
-- needs: closings, issue_words, issues, similar_issues, similar_pulls, $fail_on, $issue, $limit, $max_body_characters
-- needs: $synced_at, $text
-- gives: draft_issue (one row: the text of the draft)
-- gives: asked_changes (one row for each merged change, if the lake has any issue)
-- gives: result (one row for each similar issue, best first)

-- include: shared/constants/body_length.sql
-- include: shared/issues.sql
-- include: shared/closings.sql
-- include: duplicates/issues.sql
-- include: duplicates/verdict.sql (matches = similar_issues)
-- include: duplicates/issue_as_draft.sql
-- include: duplicates/scores.sql
-- include: duplicates/skipped.sql

CREATE TEMP TABLE draft_issue AS
SELECT
    ltrim(
        concat_ws(chr(10), $text, i.title, left(i.body, $max_body_characters)), ' ' || chr(9) || chr(10) || chr(13)
    ) AS text
FROM (SELECT 1) LEFT JOIN issues i ON i.key = $issue;

CREATE TEMP TABLE refuse_issue WITH (role = 'refusal') AS
SELECT
    concat(
        'no tracker has an issue ', $issue,
        '; load issues with `prlake backfill-prs` or `prlake tracker link`, or add --title'
    ) AS message,
    'not_found' AS code
FROM draft_issue WHERE text = ''
UNION ALL
SELECT
    'the lake has no issues, so the check cannot pass; load them with `prlake backfill-prs` or `prlake tracker link`',
    'bad_request'
FROM (SELECT count(*) AS items FROM issues) WHERE items = 0 AND coalesce($fail_on, '') <> '' AND $synced_at IS NULL;

CREATE TEMP TABLE asked_changes AS
SELECT c.merge_sha, c.pr_number, c.title, c.body, c.linked_issues, c.ordinal
FROM (SELECT 1 FROM issues LIMIT 1) CROSS JOIN pr_history c;

-- A pull request may address an issue, but it is not its duplicate.
CREATE TEMP TABLE related_prs WITH (role = 'extra') AS
SELECT * EXCLUDE (rank) REPLACE ('related' AS verdict) FROM similar_pulls WHERE verdict <> 'none' ORDER BY rank;

CREATE TEMP TABLE skipped WITH (role = 'skipped') AS
SELECT 'issues' AS leg, 'no_tracker' AS cause
FROM (SELECT count(*) AS items FROM issues) WHERE items = 0 AND $synced_at IS NULL;

CREATE TEMP TABLE notes WITH (role = 'notes') AS
SELECT 'A title alone is never a duplicate; add --body-file.' AS note FROM issue_words HAVING bool_and(in_title)
UNION ALL
SELECT 'The draft has no word to compare.' FROM issue_words HAVING count(*) = 0
UNION ALL
SELECT 'A score is likeness of words, not proof.';

WITH
fixes AS (
    SELECT k.key,
        array_agg(
            CASE WHEN c.pr_number IS NULL THEN c.merge_sha ELSE CAST(c.pr_number AS VARCHAR) END ORDER BY c.ordinal
        ) AS fixed_by
    FROM similar_issues a
    JOIN closings k ON k.key = a.key AND NOT k.is_mention
    JOIN asked_changes c ON c.merge_sha = k.merge_sha
    GROUP BY k.key
)
SELECT
    a.key, TRY_CAST(a.key AS BIGINT) AS number, a.tracker, a.state, a.title, a.closed_at, a.url, a.score, a.verdict,
    a.evidence, f.fixed_by
FROM similar_issues a LEFT JOIN fixes f ON f.key = a.key WHERE a.rank <= $limit ORDER BY a.rank;
