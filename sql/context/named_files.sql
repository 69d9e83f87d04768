-- The files and lines that the task's paths and stack frames point to.
--
-- needs: mentions, tip, tip_symbols, $path_suffix_fit, $same_folder_fit, $whole_path_fit
-- gives: named_files (one row for each mention and file that fits it best; `alternatives` counts those files)
-- gives: frame_lines (one row for each stack frame and line that it may stand for)

-- include: context/mentions.sql
-- include: shared/constants/path_fit.sql

-- The weakest fit: only the file's name matches, and the file is at the root.
SET root_file_fit = 10;
-- A frame whose function is not found counts only if its path fits at most this many files.
SET max_frame_alternatives = 2;

-- A path may be longer than the repository's, as in a trace of an installed copy, or shorter.
CREATE TEMP TABLE named_files AS
WITH
written_paths AS (SELECT *, regexp_replace(path, '^.*/', '') AS file_name FROM mentions WHERE path IS NOT NULL),
fits AS (
    SELECT
        a.mention, a.kind, a.line, a.name, a.qualifier, a.depth, a.weight, a.is_written, f.path, f.class,
        a.path = f.path AS is_exact,
        CASE
            WHEN ends_with(concat('/', a.path), concat('/', f.path)) AND (a.path = f.path OR strpos(f.path, '/') > 0)
                THEN $whole_path_fit + length(f.path)
            WHEN ends_with(f.path, concat('/', a.path)) THEN $path_suffix_fit
            -- Java names a class's package where other languages name its folder.
            WHEN split_part(concat('/', a.path), '/', -2) = split_part(concat('/', f.path), '/', -2)
                THEN $same_folder_fit
            WHEN strpos(f.path, '/') = 0 THEN $root_file_fit
        END AS fit
    FROM written_paths a
    JOIN (SELECT f.* FROM tip t JOIN files f ON f.branch = t.branch) f ON split_part(f.path, '/', -1) = a.file_name
),
ranked AS (
    SELECT *, rank() OVER (PARTITION BY mention ORDER BY fit DESC, class <> 'source') AS preference
    FROM fits WHERE fit IS NOT NULL
)
SELECT *, count(*) OVER (PARTITION BY mention) AS alternatives
FROM ranked WHERE preference = 1 AND (is_exact OR class NOT IN ('vendored', 'generated') OR fit > $whole_path_fit);

-- A trace is often of another version, so a frame's function counts before its line. The innermost frame in source
-- code is the strongest, and a frame's strength is split among the lines that it may stand for.
CREATE TEMP TABLE frame_lines AS
WITH
by_path AS (
    SELECT n.mention, n.depth, n.path, n.class, n.alternatives, s.number IS NOT NULL AS has_function,
        CASE WHEN s.number IS NULL OR n.line BETWEEN s.start_line AND s.end_line THEN n.line ELSE s.start_line END AS line
    FROM (SELECT * FROM named_files WHERE kind = 'frame') n
    LEFT JOIN tip_symbols s ON s.path = n.path AND s.name = n.name
    QUALIFY row_number() OVER (
        PARTITION BY n.mention, n.path
        ORDER BY split_part(concat('.', s.qualified_name), '.', -2) = n.qualifier DESC,
            greatest(s.start_line - n.line, n.line - s.end_line, 0), s.number
    ) = 1
),
by_name AS (
    SELECT m.mention, m.depth, s.path, s.class, count(*) OVER (PARTITION BY m.mention) AS alternatives,
        true AS has_function, s.start_line AS line
    FROM (SELECT * FROM mentions WHERE kind = 'frame' AND path IS NULL) m
    JOIN tip_symbols s ON s.name = m.name AND s.kind IN ('function', 'method')
),
frames AS (
    SELECT *, rank() OVER (PARTITION BY mention ORDER BY has_function DESC) AS preference
    FROM (SELECT * FROM by_path UNION ALL SELECT * FROM by_name)
)
SELECT path, line,
    1.0 / (dense_rank() OVER (ORDER BY class <> 'source', depth) * count(*) OVER (PARTITION BY mention)) AS strength
FROM frames WHERE preference = 1 AND (has_function OR alternatives <= $max_frame_alternatives);
