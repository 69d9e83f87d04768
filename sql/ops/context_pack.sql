-- The code to read for a task, as Markdown within a budget.

-- include: shared/tip.sql
-- include: shared/index.sql
-- include: context/task.sql
-- include: context/references.sql
-- include: context/text.sql
-- include: context/files.sql
-- include: context/hits.sql
-- include: context/sections.sql

-- A heading belongs to the first row under it, which is also the first to be given room. No piece
-- starts or ends in the middle of a token, so their counts add up.
CREATE TEMP TABLE pack AS
WITH
code AS (
    SELECT 'code' AS section, h.file_place * 100 + h.place AS place,
        CASE WHEN h.place = 1 THEN h.file_place ELSE greatest(h.file_place, 2 + h.hit_place / 2.0) + h.place / 100.0 END AS urgency,
        h.path, h.start_line, h.end_line, h.qualified_name AS symbol, h.complexity, h.tokens AS range_tokens, coalesce(h.why, 'matches the text') AS why,
        f.tokens AS file_tokens, f.tokens > $large_file AS is_large_file, f.fan_in, f.churn, f.blast_radius,
        concat(
            CASE WHEN h.file_place = 1 AND h.place = 1 THEN concat('## Code to read in ', markdown_code(t.branch), ' at ', markdown_code(left(t.tip_sha, 12)), chr(10)) END,
            CASE WHEN h.place = 1 THEN concat(
                '### ', markdown_code(h.path), CASE WHEN f.tokens > $large_file THEN ': read only the named ranges' END, chr(10),
                f.tokens || ' tokens, fan-in ' || f.fan_in || ', churn ' || f.churn || ', blast radius ' || f.blast_radius || chr(10)
            ) END,
            '- ', markdown_code(concat(h.path, ':' || h.start_line || '-' || h.end_line)), ' ' || markdown_code(h.qualified_name), ': ',
            concat_ws(', ', h.why, 'complexity ' || h.complexity, coalesce(h.tokens || ' tokens', 'not indexed')), chr(10)
        ) AS markdown
    FROM tip t CROSS JOIN hits h LEFT JOIN tip_files f ON f.path = h.path
),
headings AS (
    SELECT * FROM (VALUES
        ('caller', 'calls', 1, 'Callers and callees', 4, 0.5), ('callee', 'calls', 1, 'Callers and callees', 4, 0.5), ('tests', 'tests', 2, 'Tests', 4, 1.5),
        ('changes', 'changes', 3, 'Recent changes', 5, 1.5), ('conventions', 'conventions', 4, 'Conventions', 5, 1.5),
        ('decisions', 'decisions', 5, 'Decisions', 2, 1.5), ('qa', 'qa', 6, 'Similar issues', 5, 1.5)
    ) AS headings (section, switch, heading_place, heading, first_urgency, step)
),
others AS (
    SELECT * FROM neighbour_rows UNION ALL SELECT * FROM test_rows
    UNION ALL SELECT section, place, NULL, NULL, NULL, NULL, text FROM change_rows
    UNION ALL SELECT section, place, NULL, NULL, NULL, NULL, text FROM knowledge_rows WHERE place <= 5
),
written AS (
    SELECT * FROM code
    UNION ALL
    SELECT o.section, 10000 * h.heading_place + o.place, h.first_urgency + h.step * o.place, o.path, o.start_line, o.end_line, o.symbol,
        NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
        concat(CASE WHEN o.place = 1 THEN concat('### ', h.heading, chr(10)) END, '- ', o.text, chr(10))
    FROM headings h JOIN others o ON o.section = h.section
    WHERE array_has($sections, h.switch) AND (SELECT count(*) FROM hits) > 0
)
SELECT *, sum(token_count(markdown)) OVER (ORDER BY urgency, place) <= $max_tokens AS fits FROM written;

CREATE TEMP TABLE tokens AS SELECT coalesce(token_count(string_agg(markdown, '' ORDER BY place)), 0) AS tokens FROM pack WHERE fits;

CREATE TEMP TABLE epistemic AS SELECT 'heuristic' AS epistemic;

CREATE TEMP TABLE summary AS SELECT branch, tip_sha FROM tip;

CREATE TEMP TABLE notes AS
SELECT concat('Not even the first range fits in ', $max_tokens, ' tokens.') AS note FROM pack HAVING count(*) > 0 AND count(*) FILTER (WHERE fits) = 0
UNION ALL
SELECT 'The task is long, so only its first and last 100,000 characters were read.' WHERE $is_task_cut;

CREATE TEMP TABLE skipped AS
SELECT 'issues' AS leg, 'no_forge_data' AS cause FROM (SELECT count(*) AS items FROM issues)
WHERE items = 0 AND $asks_for_issues AND (SELECT count(*) FROM hits) > 0;

SELECT * EXCLUDE (place, urgency, fits) FROM pack WHERE fits ORDER BY place;
