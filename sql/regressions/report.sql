-- What is known of the bug: its text, its issue, and its fix, which may be borrowed from an issue like it.

-- include: shared/issues.sql

CREATE TEMP TABLE asked_issue AS
SELECT i.key, i.title, i.body, t.clean_on, t.reproduces_on, t.components
FROM issues i LEFT JOIN tracker_items t ON t.tracker = i.tracker AND upper(t.key) = i.key AND t.kind = 'issue'
WHERE i.key = $issue LIMIT 1;

CREATE TEMP TABLE given_fix AS
SELECT merge_sha, ordinal, title, body, files FROM pr_history WHERE pr_number = $fix_pr
UNION ALL
SELECT c.merge_sha, c.ordinal, c.title, c.body, c.files
FROM (SELECT DISTINCT merge_sha FROM commits WHERE length($fix_commit) >= 7 AND starts_with(sha, lower($fix_commit))) m JOIN pr_history c ON c.merge_sha = m.merge_sha
UNION ALL
SELECT NULL, NULL, title, body, files FROM gh_items WHERE kind = 'pr' AND number = $fix_pr
UNION ALL
SELECT NULL, NULL, title, body, files FROM tracker_items WHERE kind = 'pr' AND number = $fix_pr
ORDER BY ordinal NULLS LAST LIMIT 1;

CREATE TEMP TABLE report AS
SELECT
    concat_ws(chr(10), i.title, left(i.body, 200000), nullif($text, ''), f.title, left(f.body, 200000)) AS text,
    CASE
        WHEN $issue IS NOT NULL AND i.key IS NULL
            THEN concat('no tracker has an issue ', $issue, '; load issues with `prlake backfill-prs` or `prlake tracker link`, or give --text-file')
        WHEN $fix_pr IS NOT NULL AND f.title IS NULL THEN concat('no pull request #', $fix_pr, ' is in the lake; check the number, or ingest again')
        WHEN $fix_commit IS NOT NULL AND f.title IS NULL THEN concat('no commit "', $fix_commit, '" is in the lake; give 7 or more digits of a merged one')
    END AS fault
FROM (SELECT 1) LEFT JOIN asked_issue i ON true LEFT JOIN given_fix f ON true;

CREATE TEMP TABLE refuse_report AS SELECT fault AS message FROM report WHERE fault IS NOT NULL;

CREATE TEMP TABLE draft_issue AS
SELECT text FROM report CROSS JOIN (SELECT 1 FROM issues LIMIT 1) WHERE $issue IS NULL AND $fix_pr IS NULL AND $fix_commit IS NULL;

-- include: duplicates/issues.sql

CREATE TEMP TABLE known_issues AS
SELECT key, 'own' AS role FROM asked_issue WHERE $fix_pr IS NULL AND $fix_commit IS NULL
UNION ALL
SELECT key, CASE WHEN is_same AND place = 1 THEN 'borrowed' ELSE 'related' END FROM alike_issues WHERE verdict <> 'none' AND place <= 5;

CREATE TEMP TABLE asked_changes AS
SELECT c.merge_sha, c.pr_number, c.title, c.body, c.linked_issues FROM (SELECT 1 FROM known_issues LIMIT 1) CROSS JOIN pr_history c;

-- include: shared/closings.sql

CREATE TEMP TABLE fixes AS
WITH
named AS (
    SELECT merge_sha, NULL AS key, 'own' AS role FROM given_fix
    UNION ALL
    SELECT c.merge_sha, k.key, k.role FROM known_issues k JOIN closings c ON c.key = k.key AND NOT c.is_mention
)
SELECT n.*, c.year, c.branch, c.ordinal, c.merged_at, CASE WHEN c.pr_number IS NULL THEN left(c.merge_sha, 12) ELSE concat('#', c.pr_number) END AS name
FROM named n JOIN pr_history c ON c.merge_sha = n.merge_sha
QUALIFY row_number() OVER (PARTITION BY n.key ORDER BY c.merged_at, c.ordinal) = 1;

CREATE TEMP TABLE blamed_names AS
SELECT b['sha'] AS sha, b['number'] AS number, place
FROM (SELECT unnest(found) AS b, unnest(range(cardinality(found))) AS place FROM (SELECT blamed_changes(text) AS found FROM report))
WHERE place < 20;

CREATE TEMP TABLE blamed AS
WITH
changes AS (
    SELECT c.merge_sha, n.place FROM blamed_names n JOIN pr_history c ON c.pr_number = n.number
    UNION ALL
    SELECT c.merge_sha, n.place FROM blamed_names n JOIN commits c ON left(c.sha, 7) = left(n.sha, 7) AND starts_with(c.sha, n.sha)
)
SELECT c.merge_sha, min(c.place) AS place, array_agg(c.place) AS places FROM changes c LEFT ANTI JOIN fixes f ON f.merge_sha = c.merge_sha AND f.role = 'own' GROUP BY c.merge_sha;
