-- What to look for in each candidate.

CREATE TEMP TABLE mentions AS
SELECT r['kind'] AS kind, r['path'] AS path, r['name'] AS name, r['depth'] AS depth, r['title'] + r['prose'] > 0 AS is_written
FROM (SELECT unnest(code_references(text)) AS r FROM report)
UNION ALL
SELECT 'frame', CASE WHEN regexp_like(symbol, '^[^:]+\.\w+::') THEN split_part(symbol, '::', 1) END, regexp_replace(trim(symbol), '^.*[.:#]|\(.*$', '', 'g'), 0, true
FROM (SELECT unnest($symbol) AS symbol);

CREATE TEMP TABLE terms AS
WITH
weighed AS (
    SELECT t['term'] AS term, ln(1 + 3 * t['title'] + t['prose'] + 0.4 * least(t['pasted'], 3)) AS weight FROM (SELECT unnest(task_terms(text)) AS t FROM report)
),
spelt AS (SELECT search_terms(name) AS term, min(name) AS word FROM mentions WHERE name IS NOT NULL GROUP BY 1)
SELECT CAST(row_number() OVER (ORDER BY w.weight DESC, w.term) AS BIGINT) AS place, w.*, CASE WHEN strpos(w.term, ' ') = 0 THEN coalesce(s.word, w.term) END AS word
FROM weighed w LEFT JOIN spelt s ON s.term = w.term ORDER BY place LIMIT 400;

-- A message words things its own way, so pairs of words are sought only in code.
CREATE TEMP TABLE query AS
SELECT
    CAST(string_agg(term, ',' ORDER BY place) AS VARCHAR) AS in_code,
    CAST(string_agg(CASE WHEN strpos(term, ' ') = 0 THEN term ELSE '' END, ',' ORDER BY place) AS VARCHAR) AS in_prose
FROM terms;

CREATE TEMP TABLE asked_frames AS
SELECT row_number() OVER (ORDER BY depth, path, name) AS frame, path, name, depth
FROM (SELECT path, name, min(depth) AS depth FROM mentions WHERE kind = 'frame' GROUP BY path, name) ORDER BY frame LIMIT 100;

-- A frame's file is the one that its path ends in, else where `symbols` has its function.
CREATE TEMP TABLE frames AS
WITH
known AS (SELECT path FROM file_changes UNION SELECT unnest(files) FROM tracker_items WHERE NOT $has_repo),
places AS (
    SELECT a.frame, k.path,
        CASE WHEN ends_with(concat('/', a.path), concat('/', k.path)) THEN 1000 + length(k.path) WHEN ends_with(k.path, concat('/', a.path)) THEN 500 ELSE 100 END AS fit
    FROM asked_frames a JOIN known k ON split_part(k.path, '/', -1) = split_part(a.path, '/', -1)
    WHERE strpos(a.path, '/') = 0 OR strpos(k.path, '/') = 0 OR split_part(k.path, '/', -2) = split_part(a.path, '/', -2)
    UNION ALL
    SELECT a.frame, f.path, CASE WHEN a.path IS NULL THEN 1 ELSE 600 END
    FROM asked_frames a JOIN symbols s ON s.name = a.name JOIN file_stats f ON f.blob_id = s.blob_id
    WHERE f.class = 'source' AND coalesce(ends_with(f.path, concat('/', a.path)), true)
),
best AS (SELECT DISTINCT frame, path FROM places QUALIFY rank() OVER (PARTITION BY frame ORDER BY fit DESC) = 1)
SELECT a.frame, a.name, coalesce(o.path, b.path) AS path, 1 / sqrt(dense_rank() OVER (ORDER BY a.depth)) AS weight
FROM asked_frames a LEFT JOIN best b ON b.frame = a.frame LEFT JOIN path_aliases l ON l.path = b.path LEFT JOIN path_aliases o ON o.lineage = l.lineage
WHERE b.path IS NOT NULL OR a.path IS NULL;

CREATE TEMP TABLE wideners AS
SELECT widener FROM (SELECT unnest(['identifiers', 'component', 'fix']) AS widener) CROSS JOIN (SELECT count(path) AS placed FROM frames)
WHERE array_has($wideners, widener) OR (cardinality($wideners) = 0 AND placed = 0);

CREATE TEMP TABLE identifiers AS
SELECT min(m.name) AS name, concat(' ', search_terms(m.name), ' ') AS phrase
FROM wideners w JOIN mentions m ON w.widener = 'identifiers' AND m.kind = 'name' AND strpos(search_terms(m.name), ' ') > 0
GROUP BY 2 ORDER BY bool_or(m.is_written) DESC, phrase LIMIT 40;

-- Files and folders that count by their name alone, under each name that they have had.
CREATE TEMP TABLE places AS
WITH
named AS (
    SELECT 'named_path' AS leg, unnest($path) AS path, 1.0 AS value
    UNION ALL
    SELECT 'named_path', path, 0.3 FROM mentions WHERE kind = 'path' AND is_written AND strpos(path, '.') > 0
    UNION ALL
    SELECT 'fix_files', f.old_path, CASE WHEN x.role = 'borrowed' THEN 0.5 ELSE 1 END
    FROM wideners w JOIN fix_files f ON w.widener = 'fix' LEFT JOIN traced_fix x ON true
    UNION ALL
    SELECT 'component', lower(trim(name)), 1
    FROM wideners w JOIN (SELECT unnest($component) AS name UNION ALL SELECT unnest(components) FROM asked_issue) ON w.widener = 'component'
)
SELECT n.leg, coalesce(o.path, n.path) AS path, max(n.value) AS value
FROM named n LEFT JOIN path_aliases l ON l.path = n.path LEFT JOIN path_aliases o ON o.lineage = l.lineage
WHERE n.path <> '' GROUP BY 1, 2 ORDER BY value DESC, path LIMIT 500;

CREATE TEMP TABLE report_vector AS
SELECT embed(text) AS vector FROM report WHERE $has_model AND $has_vectors AND $weighs_vectors AND text <> '';

-- A leg is measured against its best candidate, or against `full_value` where that is more.
CREATE TEMP TABLE weights AS
SELECT leg, weight, 0 AS full_value FROM text_weights WHERE weight > 0 AND leg <> 'identifiers'
UNION ALL
-- The diff leg already counts an identifier's words, so unless they are asked for they only break ties.
SELECT leg, CASE WHEN weight > 0 THEN weight WHEN array_has($wideners, leg) THEN 30 ELSE 0.01 END, 1.5 FROM text_weights WHERE leg = 'identifiers'
UNION ALL
SELECT * FROM (VALUES
    ('fix_lines', 250, 1), ('borrowed_fix', 80, 1), ('known_fix', 80, 1), ('pattern', 120, 0), ('frames', 120, 1),
    ('named_path', 60, 1), ('fix_files', 40, 1), ('component', 30, 1)
);
