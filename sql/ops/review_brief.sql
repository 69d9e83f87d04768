-- What a reviewer needs to know of a change, as Markdown within a budget.

-- include: review/change.sql
-- include: review/rationale.sql

CREATE TEMP TABLE tip_files AS
SELECT c.path AS changed_path, f.*
FROM tip t JOIN file_stats f ON f.branch = t.branch
JOIN (
    SELECT path, path AS alias FROM changed_files
    UNION
    SELECT c.path, b.path FROM changed_files c JOIN path_aliases a ON a.path = c.path JOIN path_aliases b ON b.lineage = a.lineage
) c ON c.alias = f.path
QUALIFY row_number() OVER (PARTITION BY c.path ORDER BY f.path <> c.path, f.path) = 1;

-- Of namesakes in one file, the nearest to the hunk is the one that it edits.
CREATE TEMP TABLE functions AS
WITH
edited AS (
    SELECT path, unnest(hunk_symbols(hunk)) AS name, TRY_CAST(regexp_match(hunk, '^@@ \S+ \+([0-9]+)')[1] AS BIGINT) AS line
    FROM changed_hunks WHERE file_class(path) = 'source'
),
defined AS (SELECT f.changed_path, f.path, s.* FROM tip_files f JOIN symbols s ON s.blob_id = f.blob_id),
nearest AS (
    SELECT coalesce(d.path, e.path) AS path, coalesce(d.qualified_name, e.name) AS symbol, d.start_line, d.end_line, d.complexity
    FROM edited e LEFT JOIN defined d ON d.changed_path = e.path AND d.name = e.name
    QUALIFY row_number() OVER (PARTITION BY e.path, e.name, e.line ORDER BY greatest(d.start_line - e.line, e.line - d.end_line, 0), d.start_line) = 1
)
SELECT DISTINCT * FROM nearest;

CREATE TEMP TABLE edges AS
SELECT e.*, file_class(e.path) = 'test' AS is_test FROM tip t JOIN call_edges e ON e.branch = t.branch;

CREATE TEMP TABLE callers AS
SELECT f.path AS function_path, f.symbol, e.path, e.caller, e.caller_start, e.caller_end, e.is_test
FROM functions f JOIN edges e ON e.callee_path = f.path AND e.callee = f.symbol AND e.callee_start = f.start_line;

-- A test reaches a function if it calls it, or calls a caller of it, or else imports its file.
CREATE TEMP TABLE tests AS
WITH
reaching AS (
    SELECT path, caller, caller_start, caller_end, symbol AS target, 1 AS hops FROM callers WHERE is_test
    UNION ALL
    SELECT e.path, e.caller, e.caller_start, e.caller_end, c.symbol, 2
    FROM callers c JOIN edges e ON e.callee_path = c.path AND e.callee = c.caller WHERE e.is_test AND NOT c.is_test
    UNION ALL
    SELECT i.path, NULL, NULL, NULL, f.path, 3
    FROM tip_files f JOIN import_edges i ON i.branch = f.branch AND i.imported_path = f.path
    WHERE f.class = 'source' AND file_class(i.path) = 'test'
)
SELECT
    path, bool_or(is_own) AS is_changed, min(hops) AS hops, count(DISTINCT caller) AS callers, first_value(target ORDER BY hops, target) AS target,
    first_value(caller ORDER BY hops, target, caller_start) AS caller,
    first_value(caller_start ORDER BY hops, target, caller_start) AS start_line, first_value(caller_end ORDER BY hops, target, caller_start) AS end_line
FROM (SELECT r.*, c.path IS NOT NULL AS is_own FROM reaching r LEFT JOIN changed_files c ON c.path = r.path) GROUP BY path;

CREATE TEMP TABLE entries AS
WITH
use AS (
    SELECT function_path, symbol, count(*) AS callers, count(DISTINCT path) AS files,
        array_to_string(array_slice(array_agg(markdown_code(coalesce(caller, path)) ORDER BY path = function_path, path, caller_start), 1, 3), ', ') AS examples
    FROM callers WHERE NOT is_test GROUP BY function_path, symbol
),
maybe AS (
    SELECT f.path, f.symbol, count(*) AS calls
    FROM functions f JOIN edges e ON e.name = regexp_replace(f.symbol, '^.*\.', '') WHERE e.resolution = 'ambiguous' AND NOT e.is_test GROUP BY f.path, f.symbol
)
SELECT 'files' AS section, 1 AS section_place, row_number() OVER (ORDER BY c.class <> 'source', c.additions + c.deletions DESC, c.path) AS place,
    c.path, c.class, CAST(NULL AS VARCHAR) AS symbol, CAST(NULL AS BIGINT) AS start_line, CAST(NULL AS BIGINT) AS end_line, CAST(NULL AS BIGINT) AS callers, f.blast_radius,
    concat(markdown_code(c.path), ': ', concat_ws(', ', c.class, nullif(c.status, 'modified'), '+' || c.additions || ' -' || c.deletions,
        CASE WHEN c.class = 'source' THEN 'blast radius ' || f.blast_radius END)) AS text
FROM changed_files c LEFT JOIN tip_files f ON f.changed_path = c.path
UNION ALL
SELECT 'functions', 2, row_number() OVER (ORDER BY u.callers DESC NULLS LAST, f.path, f.start_line, f.symbol),
    f.path, 'source', f.symbol, f.start_line, f.end_line, CASE WHEN f.start_line IS NOT NULL THEN coalesce(u.callers, 0) END, NULL,
    concat(markdown_code(f.symbol), ' in ', markdown_code(concat(f.path, ':' || f.start_line || '-' || f.end_line)), ': ', CASE
        WHEN f.start_line IS NULL THEN 'not in the index at the tip'
        ELSE concat_ws('; ', concat('complexity ', f.complexity),
            coalesce(u.callers || CASE WHEN u.callers = 1 THEN ' caller: ' WHEN u.files = 1 THEN ' callers in 1 file: ' ELSE ' callers in ' || u.files || ' files: ' END || u.examples, 'no known caller'),
            'ambiguous calls of its name: ' || m.calls)
    END)
FROM functions f LEFT JOIN use u ON u.function_path = f.path AND u.symbol = f.symbol LEFT JOIN maybe m ON m.path = f.path AND m.symbol = f.symbol
UNION ALL
SELECT 'tests', 3, row_number() OVER (ORDER BY is_changed DESC, hops, callers DESC, path), path, 'test', caller, start_line, end_line, NULL, NULL,
    concat(markdown_code(concat(path, ':' || start_line || '-' || end_line)), ' ' || markdown_code(caller),
        CASE hops WHEN 1 THEN ' calls ' WHEN 2 THEN ' calls a caller of ' ELSE ' imports ' END, markdown_code(target))
FROM tests
UNION ALL
SELECT 'reviews', 4, row_number() OVER (ORDER BY r.in_reply_to IS NOT NULL, r.created_at, r.id), r.path, file_class(r.path), NULL, r.line AS start_line, r.line AS end_line, NULL, NULL,
    concat(markdown_text(coalesce(r.author, 'A deleted user'), 40), ' on ', markdown_code(concat(r.path, ':' || r.line)), ': ', markdown_text(r.body, 300))
FROM change c JOIN pr_reviews r ON r.pr_number = c.pr_number WHERE NOT r.is_bot;

-- The sections take turns, so that a long list of files leaves room for the others.
CREATE TEMP TABLE fitted AS
WITH
title AS (
    SELECT concat(
        '## ', coalesce('#' || c.pr_number, left(c.merge_sha, 12), 'The diff'), ' ' || markdown_text(c.title, 100), chr(10),
        'Ranges and callers are those of ' || markdown_code(t.branch) || ' at ' || markdown_code(left(t.tip_sha, 12)) || '.' || chr(10)
    ) AS markdown
    FROM change c LEFT JOIN tip t ON true
),
written AS (
    SELECT e.* EXCLUDE (text), concat(
        CASE WHEN row_number() OVER (ORDER BY section_place, place) = 1 THEN t.markdown END,
        CASE WHEN place = 1 THEN concat('### ', initcap(section), ' (', count(*) OVER (PARTITION BY section), ')', chr(10)) END,
        '- ', text, chr(10)
    ) AS markdown
    FROM title t CROSS JOIN entries e
)
SELECT *, sum(token_count(markdown)) OVER (ORDER BY place, section_place) <= $max_tokens AS fits FROM written;

CREATE TEMP TABLE brief AS
SELECT section, section_place, place, path, class, symbol, start_line, end_line, callers, blast_radius,
    NULL AS id, NULL AS source, NULL AS is_pinned, NULL AS verdict, NULL AS names, NULL AS cause, NULL AS code_state, markdown
FROM fitted WHERE fits
UNION ALL
SELECT 'rationale_verdict', 5, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, verdict, NULL, causes, NULL,
    concat('### Rationale: ', verdict, ' (' || causes || ')', CASE WHEN kept > served THEN concat('; ', served, ' of ', kept, ' rows') END, chr(10))
FROM verdict CROSS JOIN (SELECT count(*) AS served FROM rationale)
UNION ALL
SELECT 'rationale', 5, place, path, NULL, NULL, NULL, NULL, NULL, NULL, id, source, is_pinned, verdict, names, cause, code_state, markdown FROM rationale;

CREATE TEMP TABLE tokens AS SELECT coalesce(token_count(string_agg(markdown, '' ORDER BY section_place, place)), 0) AS tokens FROM brief;

CREATE TEMP TABLE skipped AS
SELECT 'rationale' AS leg, cause FROM rationale_causes
UNION ALL
SELECT 'functions', 'diff_unread' FROM change WHERE is_unread
UNION ALL
SELECT 'callers', 'not_indexed' FROM (SELECT count(*) AS files FROM tip t JOIN file_stats f ON f.branch = t.branch) WHERE files = 0
UNION ALL
SELECT 'review_comments', 'no_forge_data' FROM change CROSS JOIN (SELECT count(*) AS items FROM gh_items) WHERE items = 0 AND pr_number IS NOT NULL;

CREATE TEMP TABLE epistemic AS SELECT 'lower_bound' AS epistemic;

CREATE TEMP TABLE notes AS
SELECT concat(count(*), ' more rows do not fit in ', $max_tokens, ' tokens; ask for a larger --tier or --max-tokens.') AS note
FROM fitted WHERE NOT fits HAVING count(*) > 0;

SELECT * EXCLUDE (section_place, place) FROM brief ORDER BY section_place, place;
