-- The files that may hold tests, and how near each is to the changed source files, by name, folder and history.
--
-- needs: change, changed_files, indexed_files, tip, $test_name_pattern
-- gives: changed_sources (one row for each changed source file, under its name at the tip)
-- gives: nearby_tests (one row for each test file, changed source file and `relation` between them)

-- include: review/impact.sql

-- What a test's name adds to that of its subject.
SET test_affix_pattern = '^tests?[-_]|^Test|([-_.](unit)?(tests?|spec)|Tests?|TestCase|IT|Spec)$';
-- Files of these names stand for their folder.
SET folder_file_pattern = '/(__init__|index|mod|lib|main|tests?|tests_impl|main_impl)$';
-- The folders that tell a tree of tests from the tree of sources that it mirrors.
SET layout_folders = [
    '', 'src', 'source', 'main', 'java', 'lib', 'app', 'include', 'test', 'tests', 'testing', '__tests__', 'spec', 'unit'
];
-- A test goes with a source file if this many of the file's changes, and this share of them, changed it too.
SET min_shared_changes = 2;
SET min_shared_share = 0.1;
-- Only so many of a file's latest changes count, and none that touched very many files.
SET max_counted_changes = 50;
SET max_change_files = 40;

CREATE TEMP TABLE changed_sources AS
SELECT coalesce(f.path, c.path) AS path
FROM changed_files c LEFT JOIN indexed_files f ON f.changed_path = c.path
WHERE c.class = 'source' AND NOT regexp_like(c.path, $test_name_pattern);

-- `subject` is the name of what a file defines or tests, and `package` is its folders apart from those of the layout.
CREATE TEMP TABLE named_files AS
WITH
paths AS (
    SELECT path, false AS is_test FROM changed_sources
    UNION ALL
    SELECT f.path, true FROM tip t JOIN files f ON f.branch = t.branch
    WHERE f.class = 'test' OR (f.class = 'source' AND regexp_like(f.path, $test_name_pattern))
),
parts AS (
    SELECT path, is_test, regexp_replace(path, '[^/]*$', '') AS folder,
        regexp_replace(regexp_replace(regexp_replace(path, '\.[^./]*$', ''), $folder_file_pattern, ''), '^.*/', '') AS stem,
        regexp_replace(regexp_replace(regexp_replace(
            path, '^.*\.', ''), '^(cc|[ch](pp|xx)?|hh)$', 'c'), '^[cm]?[jt]sx?$', 'js') AS family
    FROM paths
)
SELECT path, is_test, folder, family, concat(regexp_replace(stem, $test_affix_pattern, ''), '_') AS prefix,
    regexp_replace(
        lower(CASE WHEN is_test THEN regexp_replace(stem, $test_affix_pattern, '') ELSE stem END), '[-_]', '', 'g'
    ) AS subject,
    array_except(string_to_array(folder, '/'), $layout_folders) AS package
FROM parts;

CREATE TEMP TABLE nearby_tests AS
WITH
sources AS (SELECT * FROM named_files WHERE NOT is_test),
tests AS (SELECT * FROM named_files WHERE is_test),
-- Of several namesakes, those in the most alike folders count. Go's tests are always beside their subject.
siblings AS (
    SELECT t.path, s.path AS source
    FROM sources s JOIN tests t ON t.subject = s.subject
    WHERE t.folder = s.folder
        OR (s.family <> 'go' AND (array_has_all(s.package, t.package) OR array_has_all(t.package, s.package)))
    QUALIFY rank() OVER (
        PARTITION BY s.path, t.family ORDER BY cardinality(array_intersect(s.package, t.package)) DESC
    ) = 1
),
history AS (
    SELECT s.path AS source, p.files
    FROM change c CROSS JOIN changed_sources s JOIN file_changes f ON f.path = s.path
    JOIN pr_history p ON p.merge_sha = f.merge_sha
    WHERE p.is_on_trunk AND cardinality(p.files) <= $max_change_files AND coalesce(p.merged_at < c.merged_at, true)
    QUALIFY row_number() OVER (PARTITION BY s.path ORDER BY p.ordinal DESC) <= $max_counted_changes
),
co_changes AS (
    SELECT t.path, h.source, count(*) AS changes, h.total
    FROM tests t
    JOIN (
        SELECT source, total, unnest(files) AS path
        FROM (SELECT *, count(*) OVER (PARTITION BY source) AS total FROM history)
    ) h ON h.path = t.path
    GROUP BY t.path, h.source, h.total
)
SELECT path, source, 'sibling' AS relation, CAST(NULL AS BIGINT) AS changes, CAST(NULL AS BIGINT) AS total FROM siblings
UNION ALL
-- Rust keeps a module's tests in its own file.
SELECT path, path AS source, 'inline', NULL AS changes, NULL AS total FROM sources WHERE family = 'rs'
UNION ALL
-- In a large package, `pool_linux_test.go` is nearer to `pool.go` than the rest.
SELECT
    t.path, s.path AS source,
    CASE
        WHEN t.subject <> s.subject AND (starts_with(t.prefix, s.prefix) OR starts_with(s.prefix, t.prefix)) THEN 'variant'
        ELSE 'package'
    END,
    NULL AS changes, NULL AS total
FROM sources s
JOIN tests t ON t.family = s.family AND array_to_string(t.package, '/') = array_to_string(s.package, '/')
WHERE t.folder = s.folder OR (s.family <> 'go' AND cardinality(s.package) > 0)
UNION ALL
SELECT path, source, 'history', changes, total
FROM co_changes WHERE changes >= $min_shared_changes AND changes >= $min_shared_share * total;
