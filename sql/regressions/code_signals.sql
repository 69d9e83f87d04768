-- The signals that point at code: frames, identifiers, paths, patterns and the lines of a fix.
--
-- takes: pass (the stage with the candidates to score)
-- needs: direct_evidence, frames, identifiers, suspect_paths, {{pass}}, {{pass}}_files, $frame_file_weight
-- needs: $frame_mention_weight, $full_identifiers_value, $pattern
-- gives: {{pass}}_code_signals (one row for each candidate and signal; `is_edited` if it edits a frame's function)

-- include: regressions/candidates.sql
-- include: regressions/evidence.sql
-- include: regressions/weights.sql
-- include: regressions/text_signals.sql (pass = {{pass}})

CREATE TEMP TABLE {{pass}}_code_signals AS
WITH
by_frame AS (
    SELECT e.id, f.frame, coalesce(max(f.name), max(e.path)) AS name, bool_or(array_has(e.symbols, f.name)) AS is_edited,
        max(f.weight * ($frame_file_weight * CAST(f.path IS NOT NULL AS INT) + CASE
            WHEN array_has(e.symbols, f.name) THEN 1
            WHEN search_terms(f.name) <> ''
                AND strpos(concat(' ', e.terms, ' '), concat(' ', search_terms(f.name), ' ')) > 0
                THEN $frame_mention_weight
            ELSE 0
        END)) AS value
    FROM frames f JOIN {{pass}}_files e ON coalesce(e.path = f.path, true) GROUP BY e.id, f.frame
),
-- An identifier counts less the more candidates have it.
by_identifier AS (
    SELECT id, name, 1 / sqrt(count(*) OVER (PARTITION BY name)) AS value
    FROM (
        SELECT DISTINCT e.id, i.name
        FROM identifiers i
        JOIN (SELECT id, concat(' ', terms, ' ') AS terms FROM {{pass}}_files) e ON strpos(e.terms, i.phrase) > 0
    )
),
-- A component matches by the words of a path. Anything else is a file, a folder, or the end of a path.
by_path AS (
    SELECT e.id, p.signal, p.path AS suspect_path, max(p.value) AS value, min(e.path) AS path
    FROM suspect_paths p JOIN {{pass}}_files e ON CASE
        WHEN p.signal = 'component' THEN strpos(
            concat(' ', search_terms(regexp_replace(e.path, '\.[^./]*$', '')), ' '),
            concat(' ', nullif(search_terms(p.path), ''), ' ')
        ) > 0
        ELSE e.path = p.path OR starts_with(e.path, concat(p.path, '/'))
            OR (p.signal = 'named_path' AND ends_with(e.path, concat('/', p.path)))
    END
    GROUP BY e.id, p.signal, p.path
),
by_pattern AS (
    SELECT DISTINCT c.id, p.pattern
    FROM ((SELECT unnest($pattern) AS pattern WHERE cardinality($pattern) > 0) p CROSS JOIN {{pass}} c)
    JOIN hunks h ON h.year = c.year AND h.merge_sha = c.merge_sha
    WHERE regexp_like(
        concat(hunk_lines(h.hunk, 'added'), chr(10), hunk_lines(h.hunk, 'removed')), concat('(?m)', p.pattern)
    )
)
SELECT id, 'frames' AS signal, sum(value) AS value, first_value(name ORDER BY value DESC, frame) AS detail,
    bool_or(is_edited) AS is_edited
FROM by_frame WHERE value > 0 GROUP BY id
UNION ALL
SELECT id, 'identifiers', least($full_identifiers_value, sum(value)), first_value(name ORDER BY value DESC, name), false
FROM by_identifier GROUP BY id
UNION ALL
SELECT id, signal, sum(value), min(path), false FROM by_path GROUP BY id, signal
UNION ALL
SELECT id, 'pattern', count(*), min(pattern), false FROM by_pattern GROUP BY id
UNION ALL
SELECT c.id, p.signal, sum(p.value), min(p.why), false
FROM direct_evidence p JOIN {{pass}} c ON c.merge_sha = p.merge_sha WHERE p.signal <> 'blamed' GROUP BY c.id, p.signal;
