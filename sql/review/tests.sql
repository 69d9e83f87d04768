-- The tests that a reviewer would run first.
--
-- needs: callers, changed_files, changed_functions, changed_hunks, changed_sources, indexed_files, nearby_tests, tip
-- needs: tip_calls, $test_name_pattern
-- gives: listed_tests (one row for each file of tests, with its `rank` and the `reason` for it)

-- include: review/impact.sql
-- include: review/test_files.sql

-- Code in these folders is the input of tests, however much it looks like one.
SET fixture_pattern = '(^|/)(testdata|_*fixtures?_*|__mocks__|__snapshots__)/|(^|/)conftest\.py$';
-- The names that test runners look for. Where tests have none, a test is a function that nothing calls.
SET test_function_pattern = '(^|\.)([Tt]est|Fuzz|Example)[^.]*$';
-- Code in these folders and files serves tests, unless it is named like one itself.
SET helper_pattern = '(?i)(^|/)(support|(test[-_]?)?(helpers?|utils?))[/.]';
SET c_test_marker = '(?m)^\s*(\w+_)?(TEST|SCENARIO)(_[FP]|_CASE\w*)?\s*\(|\bmain\s*\(';
-- How many of the changed tests of a file are named.
SET max_named_tests = 3;

-- How a file declares a test, in each language. The first row that fits its path applies.
CREATE TEMP TABLE test_markers AS
SELECT * FROM (VALUES
    -- Any `Test` but `TestMain`.
    (1, '_test\.go$', '(?m)^func (\(.*\) )?(Test([^M]|M[^a]|Ma[^i]|Mai[^n]|Main[^(])|Fuzz|Example|Benchmark)'),
    (2, '\.go$', NULL),
    (3, '\.py$', '(?m)^\s*(async )?def test'),
    (4, '\.rs$', '(?m)^\s*#\[(\w+::)*(\w*test|test_case|quickcheck)\b'),
    (5, '\.java$', '(?m)^\s*@\w*Test(Factory|Template)?\b|\bvoid test\w*\(|\bclass \w+Test extends \w+Test\b'),
    (6, '\.[cm]?[jt]sx?$', '(?m)^\s*(\w+\.)?(it|test|describe|suite)(\.\w+)*[(`]|^assert(\.\w+)?\('),
    (7, '\.rb$', '(?m)^\s*(def test_|(RSpec\.)?(it|test|describe|specify|scenario)[ (])'),
    -- C has no one framework, so a function's name counts only in a file that is named like a test.
    (
        8, '(?i)(test|check|unit)[^/]*\.(cc|[ch](pp|xx)?|hh)$',
        concat($c_test_marker, '|^\w[\w ]* \*?(test\w*|\w+_tests?)\s*\(')
    ),
    (9, '\.(cc|[ch](pp|xx)?|hh)$', $c_test_marker),
    -- Each of these files is one test.
    (10, '\.(t|test|slt|bats|feature|phpt|vtc)$|(^|/)(test[-_]?[0-9]+|test[-_][^/]*\.sh|[^/]*[-_]test\.sh)$', ''),
    (11, '', '(?m)^\s*(test|it|describe|AT_SETUP|@Test|\[(Test|Fact))\b|\b(func|fun|function) test')
) AS markers (preference, path_pattern, marker);

-- The calls in tests that lead to a changed function, through `hops` calls in all.
CREATE TEMP TABLE test_calls AS
WITH
direct AS (SELECT path, line, caller, caller_start, caller_end, is_test, symbol AS target FROM callers),
second AS (
    SELECT DISTINCT e.path, e.line, e.caller, e.caller_start, e.caller_end, e.is_test, c.target
    FROM direct c JOIN tip_calls e ON e.callee_path = c.path AND e.callee = c.caller
),
third AS (
    SELECT e.path, e.line, e.caller, e.caller_start, e.caller_end, e.is_test, c.target
    FROM (SELECT path, caller, min(target) AS target FROM second GROUP BY path, caller) c
    JOIN tip_calls e ON e.callee_path = c.path AND e.callee = c.caller
),
-- A call of a method is often ambiguous. In the tests of the method's own file or package, it is likely that one.
by_name AS (
    SELECT e.path, e.line, e.caller, e.caller_start, e.caller_end, e.is_test, e.name
    FROM changed_functions f JOIN nearby_tests n ON n.source = f.path AND n.relation <> 'history'
    JOIN tip_calls e ON e.path = n.path AND e.name = regexp_replace(f.symbol, '^.*\.', '')
    WHERE e.resolution = 'ambiguous'
),
routes AS (
    SELECT *, 'calls' AS route FROM direct
    UNION ALL SELECT *, 'name' FROM by_name
    UNION ALL SELECT *, 'second' FROM second
    UNION ALL SELECT *, 'third' FROM third
)
SELECT r.*, coalesce(regexp_like(r.caller, $test_function_pattern), true) OR c.callee IS NULL AS is_test_function
FROM (SELECT * FROM routes WHERE is_test) r
LEFT JOIN (SELECT DISTINCT callee_path, callee FROM tip_calls WHERE is_test) c
    ON c.callee_path = r.path AND c.callee = r.caller;

-- Every reason to run a file. The weights of a file's kinds of reason add up, and the heaviest is the one given.
CREATE TEMP TABLE test_reasons AS
WITH
edited_tests AS (
    SELECT path, string_agg(markdown_code(name), ', ' ORDER BY rank) AS names
    FROM (
        SELECT path, name, row_number() OVER (PARTITION BY path ORDER BY min(position), name) AS rank
        FROM (SELECT path, position, hunk, unnest(hunk_symbols(hunk)) AS name FROM changed_hunks)
        -- A name that is only on removed lines is gone.
        WHERE regexp_like(name, $test_function_pattern) AND strpos(regexp_replace(hunk, '\n-.*', '', 'g'), name) > 0
        GROUP BY path, name
    )
    WHERE rank <= $max_named_tests GROUP BY path
),
changed_tests AS (
    SELECT path FROM changed_files
    WHERE coalesce(status, '') <> 'deleted'
        AND (class = 'test' OR (class = 'source' AND regexp_like(path, $test_name_pattern)))
    UNION
    SELECT path FROM changed_hunks
    WHERE ends_with(path, '.rs') AND file_class(path) = 'source' AND regexp_like(hunk, '\n\+\s*#\[(\w+::)*test\b')
    UNION
    SELECT path FROM changed_functions WHERE ends_with(path, '.rs') AND regexp_like(symbol, '(^|\.)tests?\.')
)
SELECT
    coalesce(f.path, c.path) AS path, 'changed' AS kind, 100.0 AS weight,
    concat('is changed', ': ' || e.names) AS reason, CAST(NULL AS VARCHAR) AS caller,
    CAST(NULL AS BIGINT) AS start_line, CAST(NULL AS BIGINT) AS end_line, true AS is_test_function
FROM changed_tests c LEFT JOIN edited_tests e ON e.path = c.path LEFT JOIN indexed_files f ON f.changed_path = c.path
UNION ALL
SELECT
    path, 'call', CASE route WHEN 'calls' THEN 6 WHEN 'name' THEN 5.5 WHEN 'second' THEN 3 ELSE 1.5 END,
    concat(
        CASE route
            WHEN 'calls' THEN 'calls ' WHEN 'name' THEN 'calls something named '
            WHEN 'second' THEN 'calls a caller of ' ELSE 'reaches '
        END,
        markdown_code(target)
    ),
    caller, coalesce(caller_start, line), coalesce(caller_end, line), is_test_function
FROM test_calls
UNION ALL
SELECT
    path, relation,
    CASE relation WHEN 'package' THEN 2 WHEN 'variant' THEN 4 WHEN 'history' THEN 1 + 6.0 * changes / (total + 2) ELSE 5 END,
    CASE relation
        WHEN 'inline' THEN 'has tests of its own'
        WHEN 'sibling' THEN concat('is named after ', markdown_code(source))
        WHEN 'variant' THEN concat('is named like ', markdown_code(source))
        WHEN 'package' THEN concat('tests the package of ', markdown_code(source))
        ELSE concat('changed in ', changes, ' of the last ', total, ' changes to ', markdown_code(source))
    END,
    NULL, NULL, NULL, true
FROM nearby_tests
UNION ALL
SELECT i.path, 'import', 0.5, concat('imports ', markdown_code(s.path)), NULL, NULL, NULL, true
FROM tip t CROSS JOIN changed_sources s JOIN import_edges i ON i.branch = t.branch AND i.imported_path = s.path
WHERE file_class(i.path) = 'test' OR regexp_like(i.path, $test_name_pattern);

-- A helper or a fixture declares no test. The change's hunks count too, since the tip may lack them. A file of which
-- there is no text is judged by its name.
CREATE TEMP TABLE runnable_files AS
WITH
candidates AS (
    SELECT r.path, first_value(m.marker ORDER BY m.preference) AS marker,
        regexp_like(r.path, '(?i)(test|spec)[^/]*$') AS has_test_name
    FROM (SELECT DISTINCT path FROM test_reasons WHERE NOT regexp_like(path, $fixture_pattern)) r
    JOIN test_markers m ON regexp_like(r.path, m.path_pattern)
    GROUP BY r.path
),
stored AS (
    SELECT c.path, b.text
    FROM tip t CROSS JOIN candidates c JOIN files f ON f.branch = t.branch AND f.path = c.path
    JOIN blobs b ON b.blob_id = f.blob_id
),
texts AS (
    SELECT path, text FROM stored
    UNION ALL
    SELECT path, hunk_lines(hunk, 'after') FROM changed_hunks
)
SELECT c.path FROM candidates c LEFT JOIN texts t ON t.path = c.path
WHERE c.marker IS NOT NULL AND coalesce(regexp_like(t.text, c.marker), c.has_test_name)
    AND (c.has_test_name OR NOT regexp_like(c.path, $helper_pattern))
GROUP BY c.path;

CREATE TEMP TABLE listed_tests AS
WITH
reasons AS (SELECT r.* FROM runnable_files f JOIN test_reasons r ON r.path = f.path),
scores AS (
    SELECT path, sum(weight) AS score, sum(reasons) AS reasons
    FROM (SELECT path, max(weight) AS weight, count(*) AS reasons FROM reasons GROUP BY path, kind)
    GROUP BY path
),
given AS (
    SELECT * FROM reasons
    QUALIFY row_number() OVER (
        PARTITION BY path ORDER BY is_test_function DESC, weight DESC, reason, start_line
    ) = 1
)
SELECT g.path, g.caller, g.start_line, g.end_line, g.reason,
    row_number() OVER (ORDER BY s.score DESC, s.reasons DESC, g.path) AS rank
FROM given g JOIN scores s ON s.path = g.path;
