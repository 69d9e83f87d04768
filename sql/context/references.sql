-- What the task names outright: stack frames, paths and definitions. Rare names count most.

CREATE TEMP TABLE mentions AS
WITH
found AS (SELECT unnest(code_references(text)) AS r FROM task),
weighed AS (
    SELECT
        r['kind'] AS kind, r['path'] AS path, r['line'] AS line, r['name'] AS name, r['qualifier'] AS qualifier, r['depth'] AS depth,
        r['title'] + r['prose'] > 0 AS is_written, ln(1 + 3 * r['title'] + r['prose'] + 0.4 * least(r['pasted'], 3)) AS weight
    FROM found
),
counted AS (SELECT *, count(*) FILTER (WHERE kind <> 'path') OVER () AS words FROM weighed)
-- A task of one word is a name, however it is spelt, and so is a long word in capitals.
SELECT
    row_number() OVER (ORDER BY weight DESC, kind, path, line, name, qualifier) AS mention, * EXCLUDE (kind, words),
    CASE WHEN kind = 'word' AND (words = 1 OR (is_written AND name = upper(name) AND length(name) >= 6)) THEN 'name' ELSE kind END AS kind, lower(replace(name, '_', '')) AS key
FROM counted ORDER BY mention LIMIT 3000;

CREATE TEMP TABLE tip_symbols AS
SELECT f.path, f.class, s.* EXCLUDE (repo, parent, is_private), lower(replace(s.name, '_', '')) AS key
FROM tip_files f JOIN symbols s ON s.blob_id = f.blob_id;

-- A path may be longer than the repository's, as in a trace of an installed copy, or shorter.
CREATE TEMP TABLE named_files AS
WITH
asked AS (SELECT *, regexp_replace(path, '^.*/', '') AS base FROM mentions WHERE path IS NOT NULL),
likeness AS (
    SELECT a.mention, a.kind, a.line, a.name, a.qualifier, a.depth, a.weight, a.is_written, f.path, f.class, a.path = f.path AS is_exact,
        CASE
            WHEN ends_with(concat('/', a.path), concat('/', f.path)) AND (a.path = f.path OR strpos(f.path, '/') > 0) THEN 1000 + length(f.path)
            WHEN ends_with(f.path, concat('/', a.path)) THEN 500
            WHEN split_part(concat('/', a.path), '/', -2) = split_part(concat('/', f.path), '/', -2) THEN 100
            WHEN strpos(f.path, '/') = 0 THEN 10
        END AS fit
    FROM asked a JOIN (SELECT f.* FROM tip t JOIN files f ON f.branch = t.branch) f ON split_part(f.path, '/', -1) = a.base
),
-- Java names a class's package where other languages name its folder.
best AS (
    SELECT *, rank() OVER (PARTITION BY mention ORDER BY fit DESC, class <> 'source') AS preference FROM likeness WHERE fit IS NOT NULL
)
SELECT *, count(*) OVER (PARTITION BY mention) AS rivals FROM best WHERE preference = 1 AND (is_exact OR class NOT IN ('vendored', 'generated') OR fit > 1000);

-- Traces are often of another version, so a frame's function counts before its line.
CREATE TEMP TABLE framed AS
WITH
in_file AS (
    SELECT n.mention, n.depth, n.path, n.class, n.rivals, s.number IS NOT NULL AS has_function,
        CASE WHEN s.number IS NULL OR n.line BETWEEN s.start_line AND s.end_line THEN n.line ELSE s.start_line END AS line
    FROM (SELECT * FROM named_files WHERE kind = 'frame') n LEFT JOIN tip_symbols s ON s.path = n.path AND s.name = n.name
    QUALIFY row_number() OVER (PARTITION BY n.mention, n.path
        ORDER BY split_part(concat('.', s.qualified_name), '.', -2) = n.qualifier DESC, greatest(s.start_line - n.line, n.line - s.end_line, 0), s.number) = 1
),
by_name AS (
    SELECT m.mention, m.depth, s.path, s.class, count(*) OVER (PARTITION BY m.mention) AS rivals, true AS has_function, s.start_line AS line
    FROM (SELECT * FROM mentions WHERE kind = 'frame' AND path IS NULL) m JOIN tip_symbols s ON s.name = m.name AND s.kind IN ('function', 'method')
),
frames AS (
    SELECT *, rank() OVER (PARTITION BY mention ORDER BY has_function DESC) AS preference FROM (SELECT * FROM in_file UNION ALL SELECT * FROM by_name)
)
SELECT path, line, 1.0 / (dense_rank() OVER (ORDER BY class <> 'source', depth) * count(*) OVER (PARTITION BY mention)) AS strength
FROM frames WHERE preference = 1 AND (has_function OR rivals <= 2);

CREATE TEMP TABLE named_symbols AS
WITH
names AS (SELECT * FROM mentions WHERE kind IN ('name', 'word') AND length(key) >= 3),
spelt AS (
    SELECT m.mention, s.*, CASE WHEN s.name = m.name THEN 1.0 ELSE 0.4 END AS likeness
    FROM names m JOIN tip_symbols s ON s.key = m.key WHERE s.name = m.name OR m.kind = 'name'
),
unknown AS (
    SELECT m.mention, m.key, m.name = upper(m.name) AS is_capitals FROM (SELECT * FROM names WHERE kind = 'name' AND is_written AND length(key) >= 6) m
    LEFT ANTI JOIN tip_symbols s ON s.key = m.key ORDER BY m.mention LIMIT 10
),
-- One slip leaves the first or the last letter alone. Two letters that changed places are two slips.
misspelt AS (
    SELECT u.mention, s.*, 0.3 AS likeness
    FROM unknown u JOIN tip_symbols s ON abs(length(s.key) - length(u.key)) <= 1
    WHERE s.class = 'source' AND (left(s.key, 1) = left(u.key, 1) OR right(s.key, 1) = right(u.key, 1))
        AND levenshtein(s.key, u.key) <= CASE WHEN length(u.key) >= 8 THEN 2 ELSE 1 END
    UNION ALL
    -- A command or an option is often the start of its function's name.
    SELECT u.mention, s.*, 0.25 FROM unknown u JOIN tip_symbols s ON starts_with(s.key, u.key) AND length(s.key) <= 2.5 * length(u.key)
    WHERE s.class = 'source' AND u.is_capitals
),
placed AS (
    SELECT s.*, m.kind AS mention_kind, m.weight, m.qualifier IS NOT NULL AS is_qualified, m.is_written,
        coalesce(lower(m.qualifier) IN (
            lower(split_part(concat('.', s.qualified_name), '.', -2)), lower(split_part(split_part(s.path, '/', -1), '.', 1)), split_part(concat('/', s.path), '/', -2)
        ), false) AS fits_qualifier
    FROM (SELECT * FROM spelt UNION ALL SELECT * FROM misspelt) s JOIN names m ON m.mention = s.mention
),
best AS (
    SELECT *, rank() OVER (PARTITION BY mention ORDER BY fits_qualifier DESC, class <> 'source', likeness DESC) AS preference FROM placed
),
weighed AS (
    SELECT *, sum(1.0 / overloads) OVER (PARTITION BY mention) AS rivals
    FROM (
        SELECT *, regexp_like(name, '^[A-Z]') AND kind IN ('class', 'type') AS is_type, count(*) OVER (PARTITION BY mention, path, qualified_name) AS overloads
        FROM best WHERE preference = 1
    )
)
SELECT path, blob_id, number, qualified_name, start_line, end_line, likeness, overloads,
    (mention_kind = 'name' OR (is_type AND is_written)) AND (class = 'source' OR is_written) AS is_code,
    weight * likeness / rivals
        * CASE WHEN mention_kind = 'name' THEN 1 WHEN is_type THEN 0.4 ELSE 0.1 END
        * CASE WHEN fits_qualifier THEN 1.5 WHEN is_qualified THEN 0.7 ELSE 1 END
        * CASE WHEN fits_qualifier AND qualified_name <> name THEN 2 ELSE least(1, length(name) / 12.0) END AS strength
FROM weighed WHERE rivals <= 12;
