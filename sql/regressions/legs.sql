-- What each leg says of the candidates in `pass`.

CREATE TEMP TABLE pass_files AS
WITH
edited AS (
    SELECT c.id, f.path, f.class, f.additions FROM pass c JOIN file_changes f ON f.year = c.year AND f.merge_sha = c.merge_sha
    UNION ALL
    SELECT id, path, file_class(path), 0 FROM (SELECT id, unnest(files) AS path FROM pass WHERE merge_sha IS NULL)
),
texts AS (
    SELECT c.id, t.path, t.symbols, t.terms FROM pass c JOIN edit_terms t ON t.year = c.year AND t.merge_sha = c.merge_sha WHERE $has_code_terms
    UNION ALL
    SELECT c.id, h.path, array_agg(h.symbol), string_agg(search_terms(left(h.hunk, 20000)), ' ' ORDER BY h.new_start)
    FROM pass c JOIN hunks h ON h.year = c.year AND h.merge_sha = c.merge_sha
    WHERE NOT $has_code_terms AND h.kind <> 'whitespace' AND array_has($code_classes, h.class) AND regexp_like(h.path, $code_pattern)
    GROUP BY c.id, h.path
),
code AS (
    SELECT id, path, additions, CAST(dense_rank() OVER (ORDER BY path) AS BIGINT) AS file FROM edited
    WHERE array_has($code_classes, class) AND regexp_like(path, $code_pattern)
)
SELECT c.*, t.symbols, t.terms, octet_length(t.terms) AS length, term_hits(t.terms, (SELECT in_code FROM query)) AS hits
FROM code c LEFT JOIN texts t ON t.id = c.id AND t.path = c.path;

-- include: shared/terms.sql with searched=pass

-- Texts to score by BM25. The `unit` of a text is a candidate or a file.
CREATE TEMP TABLE pass_texts AS
WITH
names AS (SELECT DISTINCT file, path FROM pass_files),
prose AS (
    SELECT 'words' AS leg, id AS unit, concat_ws(' ', title_terms, title_terms, body_terms) AS terms FROM pass_terms
    UNION ALL
    SELECT 'words', c.id, t.terms FROM pass c JOIN commit_terms t ON t.merge_sha = c.merge_sha
    UNION ALL
    SELECT 'file_name', file, name_terms([path]) FROM names
    UNION ALL
    SELECT 'folder', file, search_terms(regexp_replace(path, '[^/]*$', '')) FROM names WHERE $weighs_folders
)
SELECT 'diff' AS leg, id AS unit, length, hits FROM pass_files WHERE length > 0
UNION ALL
SELECT 'path', file, length, hits FROM pass_files WHERE length > 0
UNION ALL
SELECT leg, unit, octet_length(terms), term_hits(terms, q.in_prose) FROM query q CROSS JOIN prose WHERE terms <> '';

CREATE TEMP TABLE pass_counts AS
SELECT leg, unit, hit['term'] AS place, sum(hit['count']) AS times FROM (SELECT leg, unit, unnest(hits) AS hit FROM pass_texts) GROUP BY 1, 2, 3;

CREATE TEMP TABLE pass_gains AS
WITH
units AS (
    SELECT leg, unit, length / avg(length) OVER (PARTITION BY leg) AS size, count(*) OVER (PARTITION BY leg) AS units
    FROM (SELECT leg, unit, sum(length) AS length FROM pass_texts GROUP BY leg, unit)
),
spread AS (SELECT c.leg, c.place, max(t.weight) AS weight, count(*) AS holders FROM terms t JOIN pass_counts c ON c.place = t.place GROUP BY c.leg, c.place)
SELECT c.leg, c.unit, c.place, s.weight * rarity(s.holders, u.units) * c.times / (c.times + 0.3 + 0.9 * u.size) AS gain
FROM spread s JOIN (units u JOIN pass_counts c ON c.leg = u.leg AND c.unit = u.unit) ON c.leg = s.leg AND c.place = s.place;

CREATE TEMP TABLE pass_likeness AS
SELECT leg, unit, value / max(value) OVER (PARTITION BY leg) AS value FROM (SELECT leg, unit, sum(gain) AS value FROM pass_gains GROUP BY leg, unit);

CREATE TEMP TABLE pass_text_legs AS
WITH
files AS (
    SELECT unit AS file, sum(CASE leg WHEN 'path' THEN value WHEN 'file_name' THEN value / 2 ELSE 0 END) AS fit,
        max(value) FILTER (WHERE leg = 'file_name') AS name, max(value) FILTER (WHERE leg = 'folder') AS folder
    FROM pass_likeness WHERE leg IN ('path', 'file_name', 'folder') GROUP BY unit
),
-- The bug is likely in the file that is most like the report, and in the change that wrote most of that file's new lines.
shares AS (
    SELECT e.id, e.path, f.name, f.folder,
        CASE WHEN f.fit > 0 THEN exp(5 * f.fit) * sqrt((e.additions + 1.0) / sum(e.additions + 1) OVER (PARTITION BY e.file)) END AS place
    FROM files f JOIN pass_files e ON e.file = f.file
),
by_file AS (
    SELECT id, unnest(['path', 'file_name', 'folder']) AS leg, unnest([place, name, folder]) AS value, path FROM shares
),
vectors AS (
    SELECT c.id, 1 - cosine_distance(v.vector, r.vector) AS value
    FROM (report_vector r CROSS JOIN pass c) JOIN change_vectors v ON v.year = c.year AND v.merge_sha = c.merge_sha
    WHERE v.model = $model AND cardinality(v.vector) = cardinality(r.vector)
)
SELECT unit AS id, leg, value, NULL AS detail FROM pass_likeness WHERE leg IN ('diff', 'words')
UNION ALL
SELECT id, leg, max(value), first_value(path ORDER BY value DESC, path) FROM by_file WHERE value > 0 GROUP BY id, leg
UNION ALL
SELECT id, 'age', cume_dist() OVER (ORDER BY id), NULL FROM pass
UNION ALL
SELECT id, 'embedding', greatest(value - avg(value) OVER (), 0), NULL FROM vectors;

CREATE TEMP TABLE pass_code_legs AS
WITH
in_frames AS (
    SELECT e.id, f.frame, coalesce(max(f.name), max(e.path)) AS name, bool_or(array_has(e.symbols, f.name)) AS is_edited,
        max(f.weight * (0.2 * CAST(f.path IS NOT NULL AS INT) + CASE
            WHEN array_has(e.symbols, f.name) THEN 1
            WHEN search_terms(f.name) <> '' AND strpos(concat(' ', e.terms, ' '), concat(' ', search_terms(f.name), ' ')) > 0 THEN 0.4
            ELSE 0
        END)) AS value
    FROM frames f JOIN pass_files e ON coalesce(e.path = f.path, true) GROUP BY e.id, f.frame
),
in_diffs AS (
    SELECT id, name, 1 / sqrt(count(*) OVER (PARTITION BY name)) AS value
    FROM (SELECT DISTINCT e.id, i.name FROM identifiers i JOIN (SELECT id, concat(' ', terms, ' ') AS terms FROM pass_files) e ON strpos(e.terms, i.phrase) > 0)
),
in_places AS (
    SELECT e.id, p.leg, p.path AS place, max(p.value) AS value, min(e.path) AS path
    FROM places p JOIN pass_files e ON CASE
        WHEN p.leg = 'component' THEN strpos(concat(' ', search_terms(regexp_replace(e.path, '\.[^./]*$', '')), ' '), concat(' ', nullif(search_terms(p.path), ''), ' ')) > 0
        ELSE e.path = p.path OR starts_with(e.path, concat(p.path, '/')) OR (p.leg = 'named_path' AND ends_with(e.path, concat('/', p.path)))
    END
    GROUP BY e.id, p.leg, p.path
),
in_lines AS (
    SELECT DISTINCT c.id, p.pattern
    FROM ((SELECT unnest($pattern) AS pattern WHERE cardinality($pattern) > 0) p CROSS JOIN pass c) JOIN hunks h ON h.year = c.year AND h.merge_sha = c.merge_sha
    WHERE regexp_like(concat(hunk_lines(h.hunk, 'added'), chr(10), hunk_lines(h.hunk, 'removed')), concat('(?m)', p.pattern))
)
SELECT id, 'frames' AS leg, sum(value) AS value, first_value(name ORDER BY value DESC, frame) AS detail, bool_or(is_edited) AS is_edited FROM in_frames WHERE value > 0 GROUP BY id
UNION ALL
SELECT id, 'identifiers', least(1.5, sum(value)), first_value(name ORDER BY value DESC, name), false FROM in_diffs GROUP BY id
UNION ALL
SELECT id, leg, sum(value), min(path), false FROM in_places GROUP BY id, leg
UNION ALL
SELECT id, 'pattern', count(*), min(pattern), false FROM in_lines GROUP BY id
UNION ALL
SELECT c.id, p.leg, sum(p.value), min(p.why), false FROM pointed p JOIN pass c ON c.merge_sha = p.merge_sha WHERE p.leg <> 'blamed' GROUP BY c.id, p.leg;

-- Each leg's part of a score. The weights of the legs that found anything add up to 1.
CREATE TEMP TABLE pass_parts AS
WITH
found AS (
    SELECT l.*, w.weight, greatest(max(l.value) OVER (PARTITION BY l.leg), w.full_value) AS best, count(*) OVER (PARTITION BY l.leg) AS holders
    FROM weights w JOIN (SELECT *, false AS is_edited FROM pass_text_legs UNION ALL SELECT * FROM pass_code_legs) l ON l.leg = w.leg WHERE l.value > 0
)
SELECT id, leg, detail, is_edited, value / best AS strength, weight * value / best / sum(weight * 1.0 / holders) OVER () AS part FROM found;

-- A change that edits no code is no suspect, unless other evidence than words points at it.
CREATE TEMP TABLE pass_scores AS
WITH
parts AS (SELECT id, sum(part) AS score, bool_or(leg IN ('pattern', 'fix_lines', 'borrowed_fix', 'known_fix')) AS is_pointed FROM pass_parts GROUP BY id)
SELECT c.id, c.in_window, b.value AS blame, d.why AS doubt, coalesce(p.score, 0) * CASE WHEN d.why IS NULL THEN 1 ELSE 0.5 END AS score
FROM pass c LEFT JOIN parts p ON p.id = c.id
LEFT JOIN (SELECT DISTINCT id FROM pass_files) f ON f.id = c.id
LEFT JOIN (SELECT merge_sha, max(value) AS value FROM pointed WHERE leg = 'blamed' GROUP BY merge_sha) b ON b.merge_sha = c.merge_sha
LEFT JOIN doubts d ON d.merge_sha = c.merge_sha
WHERE f.id IS NOT NULL OR p.is_pointed OR b.value IS NOT NULL OR c.diff_read = 'none';
