-- What to look for in each candidate: the report's words, stack frames, identifiers, paths and meaning.
--
-- needs: asked_issue, bug_report, fix_files, traced_fix, $component, $has_model, $has_repo, $has_vectors
-- needs: $max_pasted_occurrences, $pasted_occurrence_weight, $path, $path_suffix_fit, $same_folder_fit, $symbol
-- needs: $title_occurrence_weight, $weighs_vectors, $whole_path_fit, $wideners
-- gives: report_terms (one row for each stem or pair of stems, with the `word` to show for it)
-- gives: term_lists (one row: those terms in the order of `term_id`, as `term_hits` takes them)
-- gives: asked_frames (one row for each stack frame or `--symbol`)
-- gives: frames (one row for each of those and path that its file has had; the path is null if it is unknown)
-- gives: identifiers (one row for each name of several words)
-- gives: suspect_paths (one row for each signal and file, folder or component that it points at)
-- gives: report_vector (the report's embedding, or no row)

-- include: regressions/fix_lines.sql
-- include: shared/constants/occurrence_weights.sql
-- include: shared/constants/path_fit.sql

-- These bound the work for a long report.
SET max_report_terms = 400;
SET max_frames = 100;
SET max_identifiers = 40;
SET max_suspect_paths = 500;
-- How well a file that defines a frame's function fits the frame: if its path fits too, and if the frame has no path.
SET function_and_path_fit = 600;
SET function_only_fit = 1;
-- What a path counts that is only in the text, where one that is given with `--path` counts 1.
SET mentioned_path_weight = 0.3;
-- What a file of a borrowed fix counts, where one of the bug's own fix counts 1.
SET borrowed_file_weight = 0.5;

-- A `--symbol` counts as an innermost frame.
CREATE TEMP TABLE mentions AS
SELECT
    r['kind'] AS kind, r['path'] AS path, r['name'] AS name, r['depth'] AS depth,
    r['title'] + r['prose'] > 0 AS is_written
FROM (SELECT unnest(code_references(text)) AS r FROM bug_report)
UNION ALL
SELECT
    'frame', CASE WHEN regexp_like(symbol, '^[^:]+\.\w+::') THEN split_part(symbol, '::', 1) END,
    regexp_replace(trim(symbol), '^.*[.:#]|\(.*$', '', 'g'), 0, true
FROM (SELECT unnest($symbol) AS symbol);

CREATE TEMP TABLE report_terms AS
WITH
weighted AS (
    SELECT t['term'] AS term,
        ln(
            1 + $title_occurrence_weight * t['title'] + t['prose']
                + $pasted_occurrence_weight * least(t['pasted'], $max_pasted_occurrences)
        ) AS weight
    FROM (SELECT unnest(task_terms(text)) AS t FROM bug_report)
),
spellings AS (SELECT search_terms(name) AS term, min(name) AS word FROM mentions WHERE name IS NOT NULL GROUP BY 1)
SELECT CAST(row_number() OVER (ORDER BY w.weight DESC, w.term) AS BIGINT) AS term_id, w.*,
    CASE WHEN strpos(w.term, ' ') = 0 THEN coalesce(s.word, w.term) END AS word
FROM weighted w LEFT JOIN spellings s ON s.term = w.term ORDER BY term_id LIMIT $max_report_terms;

-- A commit message seldom has a report's phrasing, so pairs of words are looked for only in code.
CREATE TEMP TABLE term_lists AS
SELECT
    CAST(string_agg(term, ',' ORDER BY term_id) AS VARCHAR) AS in_code,
    CAST(string_agg(CASE WHEN strpos(term, ' ') = 0 THEN term ELSE '' END, ',' ORDER BY term_id) AS VARCHAR) AS in_prose
FROM report_terms;

CREATE TEMP TABLE asked_frames AS
SELECT row_number() OVER (ORDER BY depth, path, name) AS frame, path, name, depth
FROM (SELECT path, name, min(depth) AS depth FROM mentions WHERE kind = 'frame' GROUP BY path, name)
ORDER BY frame LIMIT $max_frames;

-- A frame's file is the one that its path ends in, else one that defines its function. Inner frames weigh more.
CREATE TEMP TABLE frames AS
WITH
known_paths AS (SELECT path FROM file_changes UNION SELECT unnest(files) FROM tracker_items WHERE NOT $has_repo),
fits AS (
    SELECT a.frame, k.path,
        CASE
            WHEN ends_with(concat('/', a.path), concat('/', k.path)) THEN $whole_path_fit + length(k.path)
            WHEN ends_with(k.path, concat('/', a.path)) THEN $path_suffix_fit
            ELSE $same_folder_fit
        END AS fit
    FROM asked_frames a JOIN known_paths k ON split_part(k.path, '/', -1) = split_part(a.path, '/', -1)
    WHERE strpos(a.path, '/') = 0 OR strpos(k.path, '/') = 0 OR split_part(k.path, '/', -2) = split_part(a.path, '/', -2)
    UNION ALL
    SELECT a.frame, f.path, CASE WHEN a.path IS NULL THEN $function_only_fit ELSE $function_and_path_fit END
    FROM asked_frames a JOIN symbols s ON s.name = a.name JOIN file_stats f ON f.blob_id = s.blob_id
    WHERE f.class = 'source' AND coalesce(ends_with(f.path, concat('/', a.path)), true)
),
best_fits AS (SELECT DISTINCT frame, path FROM fits QUALIFY rank() OVER (PARTITION BY frame ORDER BY fit DESC) = 1)
SELECT a.frame, a.name, coalesce(o.path, b.path) AS path, 1 / sqrt(dense_rank() OVER (ORDER BY a.depth)) AS weight
FROM asked_frames a
LEFT JOIN best_fits b ON b.frame = a.frame
LEFT JOIN path_aliases l ON l.path = b.path
LEFT JOIN path_aliases o ON o.lineage = l.lineage
WHERE b.path IS NOT NULL OR a.path IS NULL;

-- The weaker signals to use: those that `--wideners` names, or by default all if no frame leads to a file.
CREATE TEMP TABLE wideners AS
SELECT widener FROM (SELECT unnest(['identifiers', 'component', 'fix']) AS widener)
CROSS JOIN (SELECT count(path) AS located_frames FROM frames)
WHERE array_has($wideners, widener) OR (cardinality($wideners) = 0 AND located_frames = 0);

CREATE TEMP TABLE identifiers AS
SELECT min(m.name) AS name, concat(' ', search_terms(m.name), ' ') AS phrase
FROM wideners w JOIN mentions m ON w.widener = 'identifiers' AND m.kind = 'name' AND strpos(search_terms(m.name), ' ') > 0
GROUP BY 2 ORDER BY bool_or(m.is_written) DESC, phrase LIMIT $max_identifiers;

-- Any edit of these counts, under each name that a file has had.
CREATE TEMP TABLE suspect_paths AS
WITH
named AS (
    SELECT 'named_path' AS signal, unnest($path) AS path, 1.0 AS value
    UNION ALL
    SELECT 'named_path', path, $mentioned_path_weight
    FROM mentions WHERE kind = 'path' AND is_written AND strpos(path, '.') > 0
    UNION ALL
    SELECT 'fix_files', f.old_path, CASE WHEN x.role = 'borrowed' THEN $borrowed_file_weight ELSE 1 END
    FROM wideners w JOIN fix_files f ON w.widener = 'fix' LEFT JOIN traced_fix x ON true
    UNION ALL
    SELECT 'component', lower(trim(name)), 1
    FROM wideners w
    JOIN (SELECT unnest($component) AS name UNION ALL SELECT unnest(components) FROM asked_issue)
        ON w.widener = 'component'
)
SELECT n.signal, coalesce(o.path, n.path) AS path, max(n.value) AS value
FROM named n LEFT JOIN path_aliases l ON l.path = n.path LEFT JOIN path_aliases o ON o.lineage = l.lineage
WHERE n.path <> '' GROUP BY 1, 2 ORDER BY value DESC, path LIMIT $max_suspect_paths;

CREATE TEMP TABLE report_vector AS
SELECT embed(text) AS vector FROM bug_report WHERE $has_model AND $has_vectors AND $weighs_vectors AND text <> '';
