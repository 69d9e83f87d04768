-- Merges the hits that overlap or are neighbours into the ranges that a pack lists.
--
-- needs: file_texts, hits
-- gives: listed_ranges (one row for each range; `rank`, `hit_rank`, `symbol` and `why` are those of its best hit)

-- include: context/hits.sql
-- include: context/licences.sql

-- Hits are neighbours if at most this many lines lie between them.
SET max_gap_lines = 2;
-- A longer run of neighbours is too much to read at once, and is cut between two hits after each step. A step and one
-- passage are no longer than the limit.
SET max_merged_lines = 200;
SET long_run_step_lines = 120;

CREATE TEMP TABLE listed_ranges AS
WITH
in_order AS (
    SELECT *, max(end_line) OVER (
        PARTITION BY path ORDER BY start_line, rank ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ) AS previous_end
    FROM hits
),
runs AS (
    SELECT *, greatest(end_line, previous_end) AS reach,
        max(CASE WHEN coalesce(start_line - previous_end - 1 > $max_gap_lines, true) THEN start_line END)
            OVER (PARTITION BY path ORDER BY start_line, rank) AS run_start
    FROM in_order
),
pieces AS (
    SELECT *,
        CASE WHEN max(end_line) OVER (PARTITION BY path, run_start) - run_start >= $max_merged_lines
            THEN (reach - run_start) / $long_run_step_lines
        END AS piece
    FROM runs
),
merged AS (
    SELECT path, file_rank, min(start_line) AS start_line, max(end_line) AS end_line, min(rank) AS rank,
        min(hit_rank) AS hit_rank, first_value(qualified_name ORDER BY rank) AS symbol,
        first_value(why ORDER BY rank) AS why, max(complexity) AS complexity,
        CASE WHEN count(*) = 1 THEN max(tokens) END AS tokens,
        array_agg(markdown_code(qualified_name) ORDER BY start_line, rank) AS names
    FROM pieces GROUP BY path, file_rank, run_start, piece
)
SELECT m.* EXCLUDE (tokens, names), nullif(array_to_string(array_distinct(m.names), ', '), '') AS names,
    coalesce(m.tokens, token_count(array_to_string(array_slice(t.lines, m.start_line, m.end_line), chr(10)))) AS tokens
FROM merged m LEFT JOIN file_texts t ON t.path = m.path;
