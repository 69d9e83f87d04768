-- What a reviewer needs to know of a change, as Markdown within a budget.
--
-- needs: callers, change, changed_files, changed_functions, changed_sources, indexed_files, listed_tests, rationale
-- needs: rationale_causes, tip, tip_calls, verdict, $max_tokens, $quoted_name_characters, $quoted_title_characters
-- needs: $shown_sha_length
-- gives: result (one row for each line of the brief, with its piece of the Markdown)

-- include: review/change.sql
-- include: review/rationale.sql
-- include: review/impact.sql
-- include: review/tests.sql
-- include: shared/constants/quote_lengths.sql
-- include: shared/constants/shown_sha.sql

-- How many callers of a function are named. The rest are only counted.
SET max_named_callers = 3;
-- How much of a review comment is quoted.
SET quoted_review_characters = 300;

-- Every line that the brief could have. `section_rank` orders the sections, and `rank` the lines of one.
CREATE TEMP TABLE entries AS
WITH
known_callers AS (
    SELECT function_path, symbol, count(*) AS callers, count(DISTINCT path) AS files,
        array_to_string(array_slice(
            array_agg(markdown_code(coalesce(caller, path)) ORDER BY path = function_path, path, caller_start),
            1, $max_named_callers
        ), ', ') AS examples
    FROM callers WHERE NOT is_test GROUP BY function_path, symbol
),
ambiguous_calls AS (
    SELECT f.path, f.symbol, count(*) AS calls
    FROM changed_functions f JOIN tip_calls e ON e.name = regexp_replace(f.symbol, '^.*\.', '')
    WHERE e.resolution = 'ambiguous' AND NOT e.is_test GROUP BY f.path, f.symbol
)
SELECT 'files' AS section, 1 AS section_rank,
    row_number() OVER (ORDER BY c.class <> 'source', c.additions + c.deletions DESC, c.path) AS rank,
    c.path, c.class, CAST(NULL AS VARCHAR) AS symbol, CAST(NULL AS BIGINT) AS start_line,
    CAST(NULL AS BIGINT) AS end_line, CAST(NULL AS BIGINT) AS callers, f.blast_radius,
    concat(markdown_code(c.path), ': ', concat_ws(
        ', ', c.class, nullif(c.status, 'modified'), '+' || c.additions || ' -' || c.deletions,
        CASE WHEN c.class = 'source' THEN 'blast radius ' || f.blast_radius END
    )) AS text
FROM changed_files c LEFT JOIN indexed_files f ON f.changed_path = c.path
UNION ALL
SELECT 'functions', 2, row_number() OVER (ORDER BY u.callers DESC NULLS LAST, f.path, f.start_line, f.symbol),
    f.path, 'source', f.symbol, f.start_line, f.end_line,
    CASE WHEN f.start_line IS NOT NULL THEN coalesce(u.callers, 0) END, NULL,
    concat(
        markdown_code(f.symbol), ' in ', markdown_code(concat(f.path, ':' || f.start_line || '-' || f.end_line)), ': ',
        CASE
            WHEN f.start_line IS NULL THEN 'not in the index at the tip'
            ELSE concat_ws(
                '; ', concat('complexity ', f.complexity),
                coalesce(u.callers || CASE
                    WHEN u.callers = 1 THEN ' caller: '
                    WHEN u.files = 1 THEN ' callers in 1 file: '
                    ELSE ' callers in ' || u.files || ' files: '
                END || u.examples, 'no known caller'),
                'ambiguous calls of its name: ' || m.calls
            )
        END
    )
FROM changed_functions f
LEFT JOIN known_callers u ON u.function_path = f.path AND u.symbol = f.symbol
LEFT JOIN ambiguous_calls m ON m.path = f.path AND m.symbol = f.symbol
UNION ALL
SELECT 'tests', 3, rank, path, 'test', caller, start_line, end_line, NULL, NULL,
    concat(markdown_code(concat(path, ':' || start_line || '-' || end_line)), ' ' || markdown_code(caller), ' ', reason)
FROM listed_tests
UNION ALL
SELECT 'reviews', 4, row_number() OVER (ORDER BY r.in_reply_to IS NOT NULL, r.created_at, r.id),
    r.path, file_class(r.path), NULL, r.line AS start_line, r.line AS end_line, NULL, NULL,
    concat(
        markdown_text(coalesce(r.author, 'A deleted user'), $quoted_name_characters), ' on ',
        markdown_code(concat(r.path, ':' || r.line)), ': ', markdown_text(r.body, $quoted_review_characters)
    )
FROM change c JOIN pr_reviews r ON r.pr_number = c.pr_number WHERE NOT r.is_bot;

-- The budget goes to the first line of every section, then to the second, and so on. So a long list of files leaves
-- room for the other sections.
CREATE TEMP TABLE budgeted_entries AS
WITH
heading AS (
    SELECT concat(
        '## ', coalesce('#' || c.pr_number, left(c.merge_sha, $shown_sha_length), 'The diff'),
        ' ' || markdown_text(c.title, $quoted_title_characters), chr(10),
        'Ranges and callers are those of ' || markdown_code(t.branch)
            || ' at ' || markdown_code(left(t.tip_sha, $shown_sha_length)) || '.' || chr(10)
    ) AS markdown
    FROM change c LEFT JOIN tip t ON true
),
written AS (
    SELECT e.* EXCLUDE (text), concat(
        CASE WHEN row_number() OVER (ORDER BY section_rank, rank) = 1 THEN t.markdown END,
        CASE
            WHEN rank = 1 THEN concat('### ', initcap(section), ' (', count(*) OVER (PARTITION BY section), ')', chr(10))
        END,
        '- ', text, chr(10)
    ) AS markdown
    FROM heading t CROSS JOIN entries e
)
SELECT *, sum(token_count(markdown)) OVER (ORDER BY rank, section_rank) <= $max_tokens AS fits FROM written;

-- The rationale comes last, and has a budget of its own.
CREATE TEMP TABLE brief AS
SELECT
    section, section_rank, rank, path, class, symbol, start_line, end_line, callers, blast_radius,
    NULL AS id, NULL AS source, NULL AS is_pinned, NULL AS verdict, NULL AS names, NULL AS cause, NULL AS code_state,
    markdown
FROM budgeted_entries WHERE fits
UNION ALL
SELECT
    'rationale_verdict', 5, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
    NULL, NULL, NULL, verdict, NULL, causes, NULL,
    concat(
        '### Rationale: ', verdict, ' (' || causes || ')',
        CASE WHEN kept > printed THEN concat('; ', printed, ' of ', kept, ' rows') END, chr(10)
    )
FROM verdict CROSS JOIN (SELECT count(*) AS printed FROM rationale)
UNION ALL
SELECT
    'rationale', 5, rank, path, NULL, NULL, NULL, NULL, NULL, NULL,
    id, source, is_pinned, verdict, names, cause, code_state,
    markdown
FROM rationale;

CREATE TEMP TABLE tokens WITH (role = 'tokens') AS
SELECT coalesce(token_count(string_agg(markdown, '' ORDER BY section_rank, rank)), 0) AS tokens FROM brief;

CREATE TEMP TABLE skipped WITH (role = 'skipped') AS
SELECT 'rationale' AS leg, cause FROM rationale_causes
UNION ALL
SELECT 'functions', 'diff_unread' FROM change WHERE is_unread
UNION ALL
SELECT 'callers', 'not_indexed'
FROM (SELECT count(*) AS files FROM tip t JOIN file_stats f ON f.branch = t.branch) WHERE files = 0
UNION ALL
SELECT 'review_comments', 'no_forge_data'
FROM change CROSS JOIN (SELECT count(*) AS items FROM gh_items) WHERE items = 0 AND pr_number IS NOT NULL;

-- Types are not inferred, so a function may have more callers than are listed.
CREATE TEMP TABLE epistemic WITH (role = 'epistemic') AS SELECT 'lower_bound' AS epistemic;

CREATE TEMP TABLE notes WITH (role = 'notes') AS
SELECT
    concat(
        count(*), ' more rows do not fit in ', $max_tokens, ' tokens; ask for a larger --tier or --max-tokens.'
    ) AS note
FROM budgeted_entries WHERE NOT fits HAVING count(*) > 0
UNION ALL
SELECT 'No test was found for the changed source files, by their calls, imports, names or history.'
FROM (SELECT count(*) AS tests FROM listed_tests) CROSS JOIN (SELECT count(*) AS sources FROM changed_sources)
WHERE tests = 0 AND sources > 0;

SELECT * EXCLUDE (section_rank, rank) FROM brief ORDER BY section_rank, rank;
