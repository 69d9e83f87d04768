-- What the change reaches in the code at `tip`: the functions that it edits, and their callers.
--
-- needs: changed_files, changed_hunks, tip, $test_name_pattern
-- gives: indexed_files (one row for each changed file that the index has, perhaps under a later name)
-- gives: changed_functions (one row for each edited function; its lines are null if the index lacks it)
-- gives: tip_calls (one row for each call at the tip)
-- gives: callers (one row for each changed function and call of it)

-- include: review/change.sql
-- include: shared/constants/test_name.sql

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
SELECT e.*,
    file_class(e.path) = 'test' OR regexp_like(e.path, $test_name_pattern)
        OR (ends_with(e.path, '.rs') AND coalesce(regexp_like(e.caller, '(^|\.)tests?\.'), false)) AS is_test
FROM tip t JOIN call_edges e ON e.branch = t.branch;

CREATE TEMP TABLE callers AS
SELECT f.path AS function_path, f.symbol, e.path, e.line, e.caller, e.caller_start, e.caller_end, e.is_test
FROM changed_functions f
JOIN tip_calls e ON e.callee_path = f.path AND e.callee = f.symbol AND e.callee_start = f.start_line;
