-- The habits around `changed_files`: what `past_changes` to them usually also did, and what reviewers asked for.
--
-- A rule's `subject` is the file or folder that it is about. Of the `total` changes to it, `support` follow the rule.
--
-- needs: changed_files, past_changes, tip, $changelog_pattern, $least_percent, $least_support
-- gives: file_rules (one row for each file, test or changelog entry that usually goes with these files)
-- gives: review_rules (one row for each request that reviewers keep making in these folders)

-- A request comes at the start of a comment, so only this much is read.
SET request_characters = 600;
-- A phrase is a habit once reviewers have used it on this many pull requests.
SET min_request_support = 3;
-- How many such requests are quoted.
SET max_review_rules = 3;
-- The stems of words that any review has. A phrase with one of them says nothing about this code.
SET review_filler_pattern = '\b(look|like|think|make|sens|sure|mayb|need|use|want|seem|know|lgtm|nit|not|no|one|here|just|better|instead)\b';

CREATE TEMP TABLE past_files AS
SELECT DISTINCT p.merge_sha, f.path, f.class, regexp_like(f.path, $changelog_pattern) AS is_changelog
FROM past_changes p JOIN file_changes f ON f.year = p.year AND f.merge_sha = p.merge_sha;

-- Each changed file, and the folder of each source file.
CREATE TEMP TABLE subjects AS
SELECT path AS subject, class, false AS is_folder FROM changed_files WHERE NOT regexp_like(path, $changelog_pattern)
UNION
SELECT regexp_replace(path, '[^/]*$', ''), class, true FROM changed_files WHERE class = 'source';

CREATE TEMP TABLE subject_changes AS
WITH
touches AS (
    SELECT s.*, f.merge_sha FROM subjects s JOIN past_files f ON f.path = s.subject
    UNION
    SELECT s.*, f.merge_sha
    FROM subjects s JOIN past_files f ON regexp_replace(f.path, '[^/]*$', '') = s.subject AND f.class = 'source'
)
SELECT *, count(*) OVER (PARTITION BY subject) AS total FROM touches;

CREATE TEMP TABLE file_rules AS
WITH
co_changes AS (
    SELECT DISTINCT s.subject, s.is_folder, s.total, s.merge_sha,
        CASE WHEN 'generated' IN (s.class, f.class) THEN 'generated' ELSE 'co_change' END AS rule, f.path AS expected
    FROM subject_changes s JOIN past_files f ON f.merge_sha = s.merge_sha
    WHERE s.total >= $least_support AND NOT f.is_changelog AND f.path <> s.subject
        AND NOT (s.is_folder AND regexp_replace(f.path, '[^/]*$', '') = s.subject)
    UNION ALL
    SELECT DISTINCT s.subject, s.is_folder, s.total, s.merge_sha,
        CASE WHEN f.is_changelog THEN 'changelog' ELSE 'tests' END, NULL
    FROM subject_changes s JOIN past_files f ON f.merge_sha = s.merge_sha
    WHERE s.class = 'source' AND (f.is_changelog OR f.class = 'test')
),
counted AS (
    SELECT rule, subject, is_folder, expected, total, count(*) AS support
    FROM co_changes GROUP BY rule, subject, is_folder, expected, total
),
-- If several subjects lead to the same expectation, only the one with the most support is reported.
strongest AS (
    SELECT *, row_number() OVER (PARTITION BY rule, expected ORDER BY support DESC, is_folder, subject) AS preference
    FROM counted WHERE support >= $least_support AND 100 * support >= $least_percent * total
),
this_change AS (
    SELECT bool_or(class = 'test') AS has_test, bool_or(regexp_like(path, $changelog_pattern)) AS has_changelog
    FROM changed_files
)
SELECT
    s.rule, s.subject, s.expected, s.support, s.total,
    CASE s.rule
        WHEN 'tests' THEN d.has_test WHEN 'changelog' THEN d.has_changelog ELSE c.path IS NOT NULL
    END AS is_followed,
    concat(
        s.support, ' of ', s.total, ' changes to ',
        CASE WHEN s.subject = '' THEN 'source files at the root' ELSE markdown_code(s.subject) END,
        ' also changed ',
        CASE s.rule WHEN 'tests' THEN 'a test' WHEN 'changelog' THEN 'the changelog' ELSE markdown_code(s.expected) END
    ) AS habit
FROM (SELECT * FROM strongest WHERE preference = 1) s CROSS JOIN this_change d
LEFT JOIN changed_files c ON c.path = s.expected
LEFT JOIN (SELECT f.path FROM tip t JOIN files f ON f.branch = t.branch) f ON f.path = s.expected
-- A file that has been deleted is not expected.
WHERE s.expected IS NULL OR f.path IS NOT NULL OR c.path IS NOT NULL;

-- Pairs of words with which reviewers keep opening threads in these folders.
CREATE TEMP TABLE review_rules AS
WITH
comments AS (
    SELECT s.subject, r.id, r.pr_number, r.body
    FROM (SELECT DISTINCT regexp_replace(path, '[^/]*$', '') AS subject FROM changed_files) s
    JOIN pr_reviews r ON regexp_replace(r.path, '[^/]*$', '') = s.subject
    JOIN past_changes p ON p.pr_number = r.pr_number
    WHERE NOT r.is_bot AND r.in_reply_to IS NULL
),
-- `task_terms` takes the first line for a title, so a dummy line goes first.
phrases AS (
    SELECT subject, id, pr_number, body,
        unnest(task_terms(concat('.', chr(10), left(body, $request_characters)))) AS found
    FROM comments
),
recurring AS (
    SELECT
        subject, found['term'] AS term, count(DISTINCT pr_number) AS support, array_agg(id ORDER BY id) AS ids,
        first_value(body ORDER BY length(body), id) AS example
    FROM phrases
    WHERE found['prose'] > 0 AND strpos(found['term'], ' ') > 0 AND NOT regexp_like(found['term'], $review_filler_pattern)
    GROUP BY subject, found['term']
),
-- One request has several pairs of words. They share an example, so grouping by it reports the request once.
distinct_requests AS (
    SELECT subject, example, max(support) AS support
    FROM recurring WHERE support >= $min_request_support GROUP BY subject, example
)
SELECT r.subject, r.example, r.support, t.total
FROM distinct_requests r
JOIN (SELECT subject, count(DISTINCT pr_number) AS total FROM comments GROUP BY subject) t ON t.subject = r.subject
ORDER BY r.support DESC, r.example LIMIT $max_review_rules;
