-- Why each of `listed` ranks where it does, and its marks.

CREATE TEMP TABLE listed_parts AS
SELECT p.* FROM listed l JOIN (SELECT 'near' AS pass, * FROM near_parts UNION ALL SELECT 'wide', * FROM wide_parts) p ON p.pass = l.pass AND p.id = l.id;

CREATE TEMP TABLE reasons AS
WITH
gains AS (
    SELECT g.*, t.word FROM listed l JOIN (SELECT 'near' AS pass, * FROM near_gains UNION ALL SELECT 'wide', * FROM wide_gains) g ON g.pass = l.pass AND g.unit = l.id
    JOIN terms t ON t.place = g.place WHERE g.leg IN ('diff', 'words') AND t.word IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY g.leg, g.unit ORDER BY g.gain DESC, g.place) <= 3
),
words AS (SELECT leg, unit, string_agg(word, ', ' ORDER BY gain DESC, place) AS words FROM gains GROUP BY leg, unit),
sentences AS (
    SELECT p.id, p.leg, p.part,
        -- A faint leg is noise, and a file needs naming once.
        row_number() OVER (PARTITION BY p.id ORDER BY p.part DESC, p.leg) = 1
            OR (p.strength >= 0.25 AND row_number() OVER (PARTITION BY p.id, coalesce(p.detail, p.leg) ORDER BY p.part DESC, p.leg) = 1) AS is_told,
        CASE p.leg
            WHEN 'diff' THEN concat('its diff has ', coalesce(w.words, 'phrases of the report'))
            WHEN 'words' THEN concat('its message has ', w.words)
            WHEN 'path' THEN concat('edits ', p.detail, ', which reads like the report')
            WHEN 'file_name' THEN concat('the report has the name of ', p.detail)
            WHEN 'folder' THEN concat('the report has the folder of ', p.detail)
            WHEN 'identifiers' THEN concat('its diff has the name ', p.detail)
            WHEN 'frames' THEN concat(CASE WHEN p.is_edited THEN 'edits ' ELSE 'edits code near ' END, p.detail)
            WHEN 'named_path' THEN concat('edits ', p.detail)
            WHEN 'fix_files' THEN concat('edits ', p.detail, ', as the fix does')
            WHEN 'component' THEN concat('edits ', p.detail, ', of the component')
            WHEN 'pattern' THEN concat('a line of it matches ', p.detail)
            WHEN 'embedding' THEN 'its message means much the same'
            WHEN 'age' THEN 'it is late in the window'
            ELSE p.detail
        END AS why
    FROM listed_parts p LEFT JOIN words w ON w.leg = p.leg AND w.unit = p.id
)
SELECT id, array_agg(why ORDER BY part DESC, leg) FILTER (WHERE is_told) AS why,
    array_agg(named_struct('leg', leg, 'score', round(part, 3)) ORDER BY part DESC, leg) AS legs
FROM sentences GROUP BY id;

CREATE TEMP TABLE marks AS
WITH
every AS (
    SELECT l.id, unnest(m.marks) AS mark FROM listed l JOIN change_marks m ON m.merge_sha = l.merge_sha
    UNION ALL
    SELECT l.id, 'whitespace_only' FROM listed l JOIN hunks h ON h.year = l.year AND h.merge_sha = l.merge_sha GROUP BY l.id HAVING bool_and(h.kind = 'whitespace')
    UNION ALL
    SELECT l.id, 'rename_only' FROM listed l JOIN file_changes f ON f.year = l.year AND f.merge_sha = l.merge_sha
    GROUP BY l.id HAVING bool_and(f.status = 'renamed' AND f.blob_id = f.old_blob_id)
    UNION ALL
    SELECT id, 'touches_symbol' FROM listed_parts WHERE is_edited
)
SELECT id, array_agg(mark ORDER BY mark) AS marks FROM every WHERE $marks GROUP BY id;
