-- The section "Callers and callees" of a pack.
--
-- needs: hits, passage_scores, searched_files, tip
-- gives: hit_calls (one row for each call into or out of a hit; `path` and `symbol` are those of the other end)
-- gives: call_rows (one row for each line of the section)

-- include: context/hits.sql

-- Each hit lists this many callers and as many callees, those that read most like the task first.
SET max_calls_per_hit = 3;
-- The most lines in the section.
SET max_call_rows = 20;
-- A function's passage may start this many lines above it, with its comment.
SET leading_comment_lines = 5;
-- A hit's next caller ranks with the first caller of the hit that is this many places lower.
SET later_call_penalty = 2;

CREATE TEMP TABLE hit_calls AS
WITH
resolved_calls AS (SELECT e.* FROM tip t JOIN call_edges e ON e.branch = t.branch WHERE e.callee IS NOT NULL)
SELECT h.hit_rank, e.callee AS hit, true AS is_caller, e.path, e.caller AS symbol,
    coalesce(e.caller_start, e.line) AS start_line, coalesce(e.caller_end, e.line) AS end_line
FROM hits h JOIN resolved_calls e
    ON e.callee_path = h.path AND (e.callee_start = h.symbol_start OR e.callee_start BETWEEN h.start_line AND h.end_line)
UNION ALL
SELECT h.hit_rank, e.caller, false, e.callee_path, e.callee, e.callee_start, e.callee_end
FROM hits h JOIN resolved_calls e
    ON e.path = h.path AND (e.caller_start = h.symbol_start OR e.caller_start BETWEEN h.start_line AND h.end_line);

CREATE TEMP TABLE call_rows AS
WITH
-- Hits and tests have sections of their own.
unlisted AS (
    SELECT e.* FROM hit_calls e LEFT ANTI JOIN hits h
        ON h.path = e.path AND (h.symbol_start = e.start_line OR e.start_line BETWEEN h.start_line AND h.end_line)
    WHERE file_class(e.path) <> 'test'
),
text_scores AS (
    SELECT e.path, e.start_line, max(s.score) AS score
    FROM unlisted e JOIN searched_files f ON f.path = e.path
    JOIN passage_scores s ON s.file = f.file AND s.start_line BETWEEN e.start_line - $leading_comment_lines AND e.end_line
    GROUP BY e.path, e.start_line
),
-- A function is listed once, under its best hit.
ranked AS (
    SELECT e.*,
        row_number() OVER (
            PARTITION BY e.hit_rank, e.is_caller ORDER BY l.score DESC NULLS LAST, e.path, e.start_line
        ) AS rank_in_hit
    FROM unlisted e LEFT JOIN text_scores l ON l.path = e.path AND l.start_line = e.start_line
    QUALIFY row_number() OVER (PARTITION BY e.path, e.start_line ORDER BY e.hit_rank, e.is_caller, e.hit) = 1
)
SELECT CASE WHEN is_caller THEN 'caller' ELSE 'callee' END AS section,
    row_number() OVER (ORDER BY hit_rank + $later_call_penalty * rank_in_hit, hit_rank, is_caller) AS rank,
    path, start_line, end_line, symbol,
    concat(
        markdown_code(concat(path, ':', start_line, '-', end_line)), ' ' || markdown_code(symbol),
        CASE WHEN is_caller THEN ' calls ' ELSE ' is called by ' END, markdown_code(hit)
    ) AS text
FROM ranked WHERE rank_in_hit <= $max_calls_per_hit
ORDER BY rank LIMIT $max_call_rows;
