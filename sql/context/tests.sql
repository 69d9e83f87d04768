-- The section "Tests" of a pack: tests that call a hit, that often change with its file, or that import the file.
--
-- needs: changed_files, file_history, hit_calls, ranked_files, tip, tip_files
-- gives: test_rows (one row for each line of the section)

-- include: context/calls.sql
-- include: context/changes.sql

-- How many test files the section lists.
SET max_test_rows = 4;
-- One shared change may be chance.
SET min_co_changes = 2;
-- A test that calls a hit has that hit's rank. One that changes with a file has this many times the file's rank.
SET co_change_rank_factor = 3;
-- One that only imports a file comes after all of those.
SET importing_test_rank = 100;

CREATE TEMP TABLE test_imports AS
SELECT i.path, i.imported_path
FROM (SELECT path FROM tip_files WHERE class = 'test') f
JOIN (tip t JOIN import_edges i ON i.branch = t.branch) ON i.path = f.path;

CREATE TEMP TABLE test_rows AS
WITH
co_changes AS (
    SELECT path AS hit_path, test, count(*) AS changes FROM (SELECT path, unnest(files) AS test FROM file_history)
    GROUP BY path, test HAVING count(*) >= $min_co_changes
),
candidates AS (
    SELECT path, start_line, end_line, symbol, concat('calls ', markdown_code(hit)) AS why, hit_rank AS preference
    FROM hit_calls WHERE is_caller AND file_class(path) = 'test'
    UNION ALL
    SELECT f.path, NULL, NULL, NULL, concat('changed with ', markdown_code(c.hit_path), ' ', c.changes, ' times'),
        $co_change_rank_factor * r.file_rank + 1.0 / c.changes
    FROM co_changes c JOIN ranked_files r ON r.path = c.hit_path JOIN tip_files f ON f.path = c.test AND f.class = 'test'
    UNION ALL
    SELECT i.path, NULL, NULL, NULL, concat('imports ', markdown_code(f.path)), $importing_test_rank
    FROM changed_files f JOIN test_imports i ON i.imported_path = f.path
)
SELECT 'tests' AS section, row_number() OVER (ORDER BY preference, path, start_line) AS rank,
    path, start_line, end_line, symbol,
    concat(
        markdown_code(concat(path, ':' || start_line || '-' || end_line)), ' ' || markdown_code(symbol), ' ', why
    ) AS text
-- A file is listed once, with a range if it has one.
FROM (
    SELECT * FROM candidates
    QUALIFY row_number() OVER (PARTITION BY path ORDER BY start_line IS NULL, preference, start_line, why) = 1
)
ORDER BY rank LIMIT $max_test_rows;
