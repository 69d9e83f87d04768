-- What earlier changes to `changed_files` usually also did. `past` has those changes.

CREATE TEMP TABLE past_files AS
SELECT DISTINCT p.merge_sha, f.path, f.class, regexp_like(f.path, $changelog_pattern) AS is_changelog
FROM past p JOIN file_changes f ON f.year = p.year AND f.merge_sha = p.merge_sha;

-- A file, and the folder that it is in.
CREATE TEMP TABLE subjects AS
SELECT path AS subject, class, false AS is_folder FROM changed_files WHERE NOT regexp_like(path, $changelog_pattern)
UNION
SELECT regexp_replace(path, '[^/]*$', ''), class, true FROM changed_files WHERE class = 'source';

CREATE TEMP TABLE subject_changes AS
WITH
touches AS (
    SELECT s.*, f.merge_sha FROM subjects s JOIN past_files f ON f.path = s.subject
    UNION
    SELECT s.*, f.merge_sha FROM subjects s JOIN past_files f ON regexp_replace(f.path, '[^/]*$', '') = s.subject AND f.class = 'source'
)
SELECT *, count(*) OVER (PARTITION BY subject) AS total FROM touches;

CREATE TEMP TABLE file_rules AS
WITH
companions AS (
    SELECT DISTINCT s.subject, s.is_folder, s.total, s.merge_sha,
        CASE WHEN 'generated' IN (s.class, f.class) THEN 'generated' ELSE 'co_change' END AS rule, f.path AS expected
    FROM subject_changes s JOIN past_files f ON f.merge_sha = s.merge_sha
    WHERE s.total >= $least_support AND NOT f.is_changelog AND f.path <> s.subject AND NOT (s.is_folder AND regexp_replace(f.path, '[^/]*$', '') = s.subject)
    UNION ALL
    SELECT DISTINCT s.subject, s.is_folder, s.total, s.merge_sha, CASE WHEN f.is_changelog THEN 'changelog' ELSE 'tests' END, NULL
    FROM subject_changes s JOIN past_files f ON f.merge_sha = s.merge_sha
    WHERE s.class = 'source' AND (f.is_changelog OR f.class = 'test')
),
counted AS (
    SELECT rule, subject, is_folder, expected, total, count(*) AS support FROM companions GROUP BY rule, subject, is_folder, expected, total
),
-- Of the subjects that say the same, the one with most behind it speaks.
strongest AS (
    SELECT *, row_number() OVER (PARTITION BY rule, expected ORDER BY support DESC, is_folder, subject) AS preference
    FROM counted WHERE support >= $least_support AND 100 * support >= $least_percent * total
),
done AS (SELECT bool_or(class = 'test') AS has_test, bool_or(regexp_like(path, $changelog_pattern)) AS has_changelog FROM changed_files)
SELECT
    s.rule, s.subject, s.expected, s.support, s.total,
    CASE s.rule WHEN 'tests' THEN d.has_test WHEN 'changelog' THEN d.has_changelog ELSE c.path IS NOT NULL END AS is_followed,
    CASE WHEN s.subject = '' THEN 'source files at the root' ELSE markdown_code(s.subject) END AS subject_text,
    CASE s.rule WHEN 'tests' THEN 'a test' WHEN 'changelog' THEN 'the changelog' ELSE markdown_code(s.expected) END AS expected_text
FROM (SELECT * FROM strongest WHERE preference = 1) s CROSS JOIN done d
LEFT JOIN changed_files c ON c.path = s.expected
LEFT JOIN (SELECT f.path FROM tip t JOIN files f ON f.branch = t.branch) f ON f.path = s.expected
WHERE s.expected IS NULL OR f.path IS NOT NULL OR c.path IS NOT NULL;

-- Pairs of words that reviewers keep opening threads with, in these folders more than elsewhere.
CREATE TEMP TABLE review_rules AS
WITH
comments AS (
    SELECT s.subject, r.id, r.pr_number, r.body
    FROM (SELECT DISTINCT regexp_replace(path, '[^/]*$', '') AS subject FROM changed_files) s
    JOIN pr_reviews r ON regexp_replace(r.path, '[^/]*$', '') = s.subject
    JOIN past p ON p.pr_number = r.pr_number
    WHERE NOT r.is_bot AND r.in_reply_to IS NULL
),
phrases AS (SELECT subject, id, pr_number, body, unnest(task_terms(concat('.', chr(10), left(body, 600)))) AS found FROM comments),
recurring AS (
    SELECT subject, found['term'] AS term, count(DISTINCT pr_number) AS support, array_agg(id ORDER BY id) AS ids, first_value(body ORDER BY length(body), id) AS example
    FROM phrases WHERE found['prose'] > 0 AND strpos(found['term'], ' ') > 0
        AND NOT regexp_like(found['term'], '\b(look|like|think|make|sens|sure|mayb|need|use|want|seem|know|lgtm|nit|not|no|one|here|just|better|instead)\b')
    GROUP BY subject, found['term']
),
-- Neighbouring pairs of one request have the same comments.
distinct_requests AS (
    SELECT subject, example, max(support) AS support FROM recurring WHERE support >= 3 GROUP BY subject, example
)
SELECT r.subject, r.example, r.support, t.total
FROM distinct_requests r JOIN (SELECT subject, count(DISTINCT pr_number) AS total FROM comments GROUP BY subject) t ON t.subject = r.subject
ORDER BY r.support DESC, r.example LIMIT 3;
