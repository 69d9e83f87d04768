-- The code to read for a task, as Markdown within a budget.
--
-- The task's references and words score the files (context/files.sql), and then the ranges in the best of them
-- (context/hits.sql), which are merged for the list (context/ranges.sql). The other sections are about those ranges
-- and files.
--
-- needs: call_rows, change_rows, hits, issues, knowledge_rows, listed_ranges, test_rows, tip, tip_files
-- needs: $asks_for_issues, $is_task_cut, $large_file, $max_tokens, $sections, $shown_sha_length
-- gives: result (one row for each line of the pack, with its piece of the Markdown)

-- include: shared/tip.sql
-- include: shared/index.sql
-- include: shared/issues.sql
-- include: shared/constants/shown_sha.sql
-- include: context/hits.sql
-- include: context/ranges.sql
-- include: context/calls.sql
-- include: context/tests.sql
-- include: context/changes.sql
-- include: context/knowledge.sql
-- include: context/no_match.sql

-- The most lines in each of the sections of context/knowledge.sql.
SET max_knowledge_rows = 5;
-- A line's `position` in the pack is its file's or section's number times this, plus its place there.
SET positions_per_file = 100;
SET positions_per_section = 10000;
-- The budget goes to the lines with the lowest `priority` first. A file's best range has the file's rank. Its other
-- ranges start at this priority, and this many of them fit in each step of 1.
SET extra_range_priority = 2;
SET extra_ranges_per_step = 2.0;
-- A range's rank in its file is divided by this, and so only breaks ties.
SET range_tie_divisor = 100.0;

-- A file's or section's `heading` is paid for with its best line, which is the first to be given room. No piece starts
-- or ends in the middle of a token, so their counts add up.
CREATE TEMP TABLE pack AS
WITH
code_lines AS (
    SELECT 'code' AS section, h.path AS part,
        h.file_rank * $positions_per_file + row_number() OVER (PARTITION BY h.path ORDER BY h.start_line) AS position,
        CASE
            WHEN h.rank = 1 THEN h.file_rank
            ELSE greatest(h.file_rank, $extra_range_priority + h.hit_rank / $extra_ranges_per_step)
                + h.rank / $range_tie_divisor
        END AS priority,
        h.path, h.start_line, h.end_line, h.symbol, h.complexity, h.tokens AS range_tokens,
        coalesce(h.why, 'matches the text') AS why,
        f.tokens AS file_tokens, f.tokens > $large_file AS is_large_file, f.fan_in, f.churn, f.blast_radius,
        CAST(row_number() OVER (PARTITION BY h.path ORDER BY h.rank) AS BIGINT) AS range_rank,
        CASE WHEN h.rank = 1 THEN concat(
            CASE WHEN h.file_rank = 1 THEN concat(
                '## Code to read in ', markdown_code(t.branch), ' at ', markdown_code(left(t.tip_sha, $shown_sha_length)),
                chr(10)
            ) END,
            '### ', markdown_code(h.path), CASE WHEN f.tokens > $large_file THEN ': read only the named ranges' END, chr(10),
            f.tokens || ' tokens, fan-in ' || f.fan_in || ', churn ' || f.churn
                || ', blast radius ' || f.blast_radius || chr(10)
        ) END AS heading,
        concat(
            '- ', markdown_code(concat(h.path, ':' || h.start_line || '-' || h.end_line)), ' ' || h.names, ': ',
            concat_ws(
                ', ', CASE WHEN h.rank = 1 AND count(*) OVER (PARTITION BY h.path) > 1 THEN 'best match' END, h.why,
                'complexity ' || h.complexity, coalesce(h.tokens || ' tokens', 'not indexed')
            ),
            chr(10)
        ) AS text
    FROM tip t CROSS JOIN listed_ranges h LEFT JOIN tip_files f ON f.path = h.path
),
-- `switch` is the section's name in `--sections`. Its nth line has the priority `base_priority + n * priority_step`.
headings AS (
    SELECT * FROM (VALUES
        ('caller', 'calls', 1, 'Callers and callees', 4, 0.5),
        ('callee', 'calls', 1, 'Callers and callees', 4, 0.5),
        ('tests', 'tests', 2, 'Tests', 4, 1.5),
        ('changes', 'changes', 3, 'Recent changes', 5, 1.5),
        ('conventions', 'conventions', 4, 'Conventions', 5, 1.5),
        ('decisions', 'decisions', 5, 'Decisions', 2, 1.5),
        ('qa', 'qa', 6, 'Similar issues', 5, 1.5)
    ) AS headings (section, switch, section_rank, title, base_priority, priority_step)
),
section_rows AS (
    SELECT * FROM call_rows
    UNION ALL SELECT * FROM test_rows
    UNION ALL SELECT section, rank, NULL, NULL, NULL, NULL, text FROM change_rows
    UNION ALL SELECT section, rank, NULL, NULL, NULL, NULL, text FROM knowledge_rows WHERE rank <= $max_knowledge_rows
),
all_lines AS (
    SELECT * FROM code_lines
    UNION ALL
    SELECT o.section, h.switch, $positions_per_section * h.section_rank + o.rank,
        h.base_priority + h.priority_step * o.rank,
        o.path, o.start_line, o.end_line, o.symbol, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
        CASE WHEN o.rank = 1 THEN concat('### ', h.title, chr(10)) END, concat('- ', o.text, chr(10))
    FROM headings h JOIN section_rows o ON o.section = h.section
    WHERE array_has($sections, h.switch) AND (SELECT count(*) FROM hits) > 0
),
budgeted AS (
    SELECT *, sum(token_count(concat(heading, text))) OVER (ORDER BY priority, position) <= $max_tokens AS fits
    FROM all_lines
)
-- Ranges are in the order of their lines, so the heading goes to the first one that fits.
SELECT * EXCLUDE (part, heading, text),
    concat(
        CASE WHEN position = min(position) OVER (PARTITION BY part, fits)
            THEN max(heading) OVER (PARTITION BY part, fits)
        END,
        text
    ) AS markdown
FROM budgeted;

CREATE TEMP TABLE tokens WITH (role = 'tokens') AS
SELECT coalesce(token_count(string_agg(markdown, '' ORDER BY position)), 0) AS tokens FROM pack WHERE fits;

CREATE TEMP TABLE epistemic WITH (role = 'epistemic') AS SELECT 'heuristic' AS epistemic;

CREATE TEMP TABLE summary WITH (role = 'summary') AS SELECT branch, tip_sha FROM tip;

CREATE TEMP TABLE notes WITH (role = 'notes') AS
SELECT concat('Not even the first range fits in ', $max_tokens, ' tokens.') AS note
FROM pack HAVING count(*) > 0 AND count(*) FILTER (WHERE fits) = 0
UNION ALL
SELECT 'The task is long, so only its first and last 100,000 characters were read.' WHERE $is_task_cut;

CREATE TEMP TABLE skipped WITH (role = 'skipped') AS
SELECT 'issues' AS leg, 'no_forge_data' AS cause FROM (SELECT count(*) AS items FROM issues)
WHERE items = 0 AND $asks_for_issues AND (SELECT count(*) FROM hits) > 0;

SELECT * EXCLUDE (position, priority, fits, range_rank), range_rank FROM pack WHERE fits ORDER BY position;
