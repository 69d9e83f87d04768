-- The habits around `changed_files`: what `past_changes` to them usually also did, and what reviewers asked for.
--
-- A rule's `subject` is the file, folder or kind of file that it is about. Of the `total` changes to it, `support`
-- follow the rule.
--
-- needs: changed_files, changed_kinds, past_changes, past_files, past_kinds, tip, $changelog_pattern, $least_percent
-- needs: $least_support
-- gives: file_rules (one row for each file, kind of file, test or changelog entry that usually goes with these files)

-- include: review/kinds.sql
-- include: review/requests.sql

-- A kind is expected only if the subject makes it this many times as likely as it is in other changes.
SET min_kind_lift = 2;
-- Source files of a kind that more than this share of all changes touch are the main language. To expect one says nothing.
SET main_kind_share = 0.4;

-- Each changed file, its kinds, and the folder of each source file. `breadth` is 0 for a file, 1 for a folder and 2
-- for a kind.
CREATE TEMP TABLE subject_changes AS
WITH
asked AS (SELECT path, class FROM changed_files WHERE NOT regexp_like(path, $changelog_pattern)),
touches AS (
    SELECT s.path AS subject, s.class, 0 AS breadth, f.merge_sha FROM asked s JOIN past_files f ON f.path = s.path
    UNION
    SELECT s.folder, f.class, 1, f.merge_sha
    FROM (SELECT DISTINCT regexp_replace(path, '[^/]*$', '') AS folder FROM asked WHERE class = 'source') s
    JOIN past_files f ON regexp_replace(f.path, '[^/]*$', '') = s.folder AND f.class = 'source'
    UNION
    SELECT s.kind, s.class, 2, f.merge_sha FROM changed_kinds s JOIN past_kinds f ON f.kind = s.kind AND f.class = s.class
)
SELECT *, count(*) OVER (PARTITION BY subject, class) AS total FROM touches;

-- What else enough of a subject's changes did. `expected` is a path, a kind, or null for any test or changelog entry.
CREATE TEMP TABLE habits_of_subjects AS
WITH
known AS (SELECT * FROM subject_changes WHERE total >= $least_support),
co_changes AS (
    SELECT s.*, 'file' AS form, f.path AS expected, f.class = 'generated' AS is_generated
    FROM known s JOIN past_files f ON f.merge_sha = s.merge_sha
    WHERE NOT f.is_changelog AND CASE s.breadth
        WHEN 0 THEN f.path <> s.subject
        WHEN 1 THEN regexp_replace(f.path, '[^/]*$', '') <> s.subject
        ELSE NOT (ends_with(f.path, substr(s.subject, 2)) AND f.class = s.class)
    END
    UNION ALL
    SELECT s.*, 'kind' AS form, f.kind AS expected, f.class = 'generated' AS is_generated
    FROM known s JOIN past_kinds f ON f.merge_sha = s.merge_sha
    WHERE s.breadth = 2 AND NOT ends_with(s.subject, substr(f.kind, 2))
        AND NOT (ends_with(f.kind, substr(s.subject, 2)) AND f.class = s.class)
        -- The rule `tests` says this, and that a test comes with its source says nothing.
        AND NOT (s.class = 'source' AND f.class = 'test') AND NOT (s.class = 'test' AND f.class = 'source')
    UNION ALL
    SELECT s.*, CASE WHEN f.is_changelog THEN 'changelog' ELSE 'tests' END AS form, NULL AS expected, false AS is_generated
    FROM known s JOIN past_files f ON f.merge_sha = s.merge_sha
    WHERE s.class = 'source' AND (f.is_changelog OR f.class = 'test')
),
counted AS (
    SELECT subject, class, breadth, form, expected, total, count(DISTINCT merge_sha) AS support,
        class = 'generated' OR bool_and(is_generated) AS is_generated
    FROM co_changes GROUP BY subject, class, breadth, form, expected, total
),
kind_counts AS (
    SELECT kind, count(DISTINCT merge_sha) AS changes, count(*) FILTER (WHERE class = 'source') AS source_changes
    FROM past_kinds GROUP BY kind
)
SELECT c.*
FROM (SELECT * FROM counted WHERE support >= $least_support AND 100 * support >= $least_percent * total) c
CROSS JOIN (SELECT count(*) AS changes FROM past_changes) p
LEFT JOIN kind_counts k ON k.kind = c.expected
WHERE c.form <> 'kind' OR (
    k.source_changes <= $main_kind_share * p.changes
    AND c.support * (p.changes - c.total) >= $min_kind_lift * (k.changes - c.support) * c.total
);

CREATE TEMP TABLE file_rules AS
WITH
-- If several subjects lead to the same expectation, only one is reported: a path before a kind, then by support.
strongest AS (
    SELECT * FROM habits_of_subjects
    QUALIFY row_number() OVER (
        PARTITION BY form, expected
        ORDER BY breadth = 2, support DESC, breadth, CASE WHEN breadth = 2 THEN length(subject) END DESC, subject, class
    ) = 1
),
done AS (
    SELECT 'file' AS form, path AS expected FROM changed_files
    UNION SELECT 'kind', kind FROM changed_kinds
    UNION SELECT 'tests', '' FROM changed_files WHERE class = 'test'
    UNION SELECT 'changelog', '' FROM changed_files WHERE regexp_like(path, $changelog_pattern)
),
judged AS (
    SELECT s.*, d.form IS NOT NULL AS is_followed
    FROM strongest s LEFT JOIN done d ON d.form = s.form AND d.expected = coalesce(s.expected, '')
    LEFT JOIN (SELECT f.path FROM tip t JOIN files f ON f.branch = t.branch) f ON f.path = s.expected
    -- A file that has been deleted is not expected.
    WHERE s.form <> 'file' OR f.path IS NOT NULL OR d.form IS NOT NULL
)
SELECT
    CASE WHEN s.expected IS NULL THEN s.form WHEN s.is_generated THEN 'generated' ELSE 'co_change' END AS rule,
    s.subject, s.expected, s.support, s.total, s.is_followed,
    concat(
        s.support, ' of ', s.total, ' changes to ',
        CASE
            WHEN s.subject = '' THEN 'source files at the root'
            WHEN s.breadth = 2 THEN concat(s.class, ' files named ', markdown_code(s.subject))
            ELSE markdown_code(s.subject)
        END,
        ' also changed ',
        CASE s.form
            WHEN 'tests' THEN 'a test' WHEN 'changelog' THEN 'the changelog'
            WHEN 'kind' THEN concat('a file named ', markdown_code(s.expected)) ELSE markdown_code(s.expected)
        END
    ) AS habit
-- A kind is left out if a file or a narrower kind says the same.
FROM judged s
LEFT ANTI JOIN judged n
    ON s.form = 'kind' AND n.expected <> s.expected AND ends_with(n.expected, substr(s.expected, 2))
    AND (s.is_followed OR NOT n.is_followed);
