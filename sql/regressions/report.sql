-- The bug report: the text that the caller gave, with that of the issue and of the fix that they named.
--
-- needs: issues, $fix_commit, $fix_pr, $issue, $max_body_characters, $sha_prefix_length, $text
-- gives: asked_issue (the issue `$issue`, or no row)
-- gives: given_fix (the fix that the caller named, or no row; `merge_sha` is null if it is not merged)
-- gives: bug_report (one row)

-- include: shared/issues.sql
-- include: shared/constants/body_length.sql
-- include: shared/constants/sha_prefix.sql

CREATE TEMP TABLE asked_issue AS
SELECT i.key, i.title, i.body, t.clean_on, t.reproduces_on, t.components
FROM issues i LEFT JOIN tracker_items t ON t.tracker = i.tracker AND upper(t.key) = i.key AND t.kind = 'issue'
WHERE i.key = $issue LIMIT 1;

CREATE TEMP TABLE given_fix AS
SELECT merge_sha, ordinal, title, body, files FROM pr_history WHERE pr_number = $fix_pr
UNION ALL
SELECT c.merge_sha, c.ordinal, c.title, c.body, c.files
FROM (
    SELECT DISTINCT merge_sha FROM commits
    WHERE length($fix_commit) >= $sha_prefix_length AND starts_with(sha, lower($fix_commit))
) m
JOIN pr_history c ON c.merge_sha = m.merge_sha
UNION ALL
SELECT NULL, NULL, title, body, files FROM gh_items WHERE kind = 'pr' AND number = $fix_pr
UNION ALL
SELECT NULL, NULL, title, body, files FROM tracker_items WHERE kind = 'pr' AND number = $fix_pr
ORDER BY ordinal NULLS LAST LIMIT 1;

CREATE TEMP TABLE bug_report AS
SELECT
    concat_ws(
        chr(10), i.title, left(i.body, $max_body_characters), nullif($text, ''),
        f.title, left(f.body, $max_body_characters)
    ) AS text,
    CASE
        WHEN $issue IS NOT NULL AND i.key IS NULL THEN concat(
            'no tracker has an issue ', $issue,
            '; load issues with `prlake backfill-prs` or `prlake tracker link`, or give --text-file'
        )
        WHEN $fix_pr IS NOT NULL AND f.title IS NULL
            THEN concat('no pull request #', $fix_pr, ' is in the lake; check the number, or ingest again')
        WHEN $fix_commit IS NOT NULL AND f.title IS NULL THEN concat(
            'no commit "', $fix_commit, '" is in the lake; give ', $sha_prefix_length, ' or more digits of a merged one'
        )
    END AS fault
FROM (SELECT 1) LEFT JOIN asked_issue i ON true LEFT JOIN given_fix f ON true;

CREATE TEMP TABLE refuse_report WITH (role = 'refusal') AS
SELECT fault AS message, 'not_found' AS code FROM bug_report WHERE fault IS NOT NULL;
