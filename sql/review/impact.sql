-- What the change reaches in the code at `tip`: the functions that it edits, their callers, and their tests.
--
-- needs: changed_files, changed_hunks, tip
-- gives: indexed_files (one row for each changed file that the index has, perhaps under a later name)
-- gives: changed_functions (one row for each edited function; its lines are null if the index lacks it)
-- gives: tip_calls (one row for each call at the tip)
-- gives: callers (one row for each changed function and call of it)
-- gives: reaching_tests (one row for each test file that reaches the change)

-- include: review/change.sql

CREATE TEMP TABLE indexed_files AS
SELECT c.path AS changed_path, f.*
FROM tip t JOIN file_stats f ON f.branch = t.branch
JOIN (
    SELECT path, path AS alias FROM changed_files
    UNION
    SELECT c.path, b.path
    FROM changed_files c JOIN path_aliases a ON a.path = c.path JOIN path_aliases b ON b.lineage = a.lineage
) c ON c.alias = f.path
QUALIFY row_number() OVER (PARTITION BY c.path ORDER BY f.path <> c.path, f.path) = 1;

-- If a file has several functions of one name, a hunk edits the one that is nearest to it.
CREATE TEMP TABLE changed_functions AS
WITH
edited AS (
    SELECT path, unnest(hunk_symbols(hunk)) AS name,
        TRY_CAST(regexp_match(hunk, '^@@ \S+ \+([0-9]+)')[1] AS BIGINT) AS line
    FROM changed_hunks WHERE file_class(path) = 'source'
),
defined AS (SELECT f.changed_path, f.path, s.* FROM indexed_files f JOIN symbols s ON s.blob_id = f.blob_id),
nearest AS (
    SELECT
        coalesce(d.path, e.path) AS path, coalesce(d.qualified_name, e.name) AS symbol, d.start_line, d.end_line,
        d.complexity
    FROM edited e LEFT JOIN defined d ON d.changed_path = e.path AND d.name = e.name
    QUALIFY row_number() OVER (
        PARTITION BY e.path, e.name, e.line
        ORDER BY greatest(d.start_line - e.line, e.line - d.end_line, 0), d.start_line
    ) = 1
)
SELECT DISTINCT * FROM nearest;

CREATE TEMP TABLE tip_calls AS
SELECT e.*, file_class(e.path) = 'test' AS is_test FROM tip t JOIN call_edges e ON e.branch = t.branch;

CREATE TEMP TABLE callers AS
SELECT f.path AS function_path, f.symbol, e.path, e.caller, e.caller_start, e.caller_end, e.is_test
FROM changed_functions f
JOIN tip_calls e ON e.callee_path = f.path AND e.callee = f.symbol AND e.callee_start = f.start_line;

-- `hops` is 1 if a test calls a changed function, 2 if it calls a caller of one, and 3 if it only imports the file.
CREATE TEMP TABLE reaching_tests AS
WITH
routes AS (
    SELECT path, caller, caller_start, caller_end, symbol AS target, 1 AS hops FROM callers WHERE is_test
    UNION ALL
    SELECT e.path, e.caller, e.caller_start, e.caller_end, c.symbol, 2
    FROM callers c JOIN tip_calls e ON e.callee_path = c.path AND e.callee = c.caller WHERE e.is_test AND NOT c.is_test
    UNION ALL
    SELECT i.path, NULL, NULL, NULL, f.path, 3
    FROM indexed_files f JOIN import_edges i ON i.branch = f.branch AND i.imported_path = f.path
    WHERE f.class = 'source' AND file_class(i.path) = 'test'
)
SELECT
    path, bool_or(is_in_change) AS is_changed, min(hops) AS hops, count(DISTINCT caller) AS callers,
    first_value(target ORDER BY hops, target) AS target,
    first_value(caller ORDER BY hops, target, caller_start) AS caller,
    first_value(caller_start ORDER BY hops, target, caller_start) AS start_line,
    first_value(caller_end ORDER BY hops, target, caller_start) AS end_line
FROM (SELECT r.*, c.path IS NOT NULL AS is_in_change FROM routes r LEFT JOIN changed_files c ON c.path = r.path)
GROUP BY path;
