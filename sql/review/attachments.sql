-- The decisions and constraints in force, and which of `changed_files` each is attached to.
--
-- needs: changed_files
-- gives: live_decisions (one row for each active or conflicted decision or constraint)
-- gives: decision_symbols (one row for each decision, symbol that it names, and file that defines it on the trunk)
-- gives: attachments (one row for each decision, changed file, and path or symbol through which it is attached)

CREATE TEMP TABLE live_decisions AS
SELECT *, kind = 'constraint' OR array_has(tags, 'constraint') AS is_constraint
FROM decisions
WHERE status IN ('active', 'conflicted')
    AND (kind IN ('decision', 'constraint') OR array_has_any(tags, ['decision', 'constraint']));

CREATE TEMP TABLE decision_symbols AS
WITH
written AS (SELECT id, unnest(symbols) AS symbol FROM live_decisions),
-- A symbol is a qualified name, perhaps after a path and `::`.
split_symbols AS (SELECT id, regexp_match(symbol, '^(?:(.*[./][^:]*)::)?(.*)$') AS parts FROM written),
named AS (
    SELECT
        id, nullif(parts[-2], '') AS path, replace(parts[-1], '::', '.') AS qualified_name,
        regexp_replace(parts[-1], '^.*[.:]', '') AS name
    FROM split_symbols
),
defined AS (
    SELECT a.id, a.qualified_name, a.path AS asked_path, f.path
    FROM named a
    JOIN symbols s ON s.name = a.name AND ends_with(concat('.', s.qualified_name), concat('.', a.qualified_name))
    JOIN file_stats f ON f.blob_id = s.blob_id
    JOIN branches b ON b.branch = f.branch AND b.is_trunk
)
-- A definition that has left its file is looked for in the others.
SELECT DISTINCT
    a.id, a.name, coalesce(own.path, other.path, a.path) AS path, coalesce(own.path, other.path) IS NULL AS is_gone
FROM named a
LEFT JOIN defined own ON own.id = a.id AND own.qualified_name = a.qualified_name AND own.path = a.path
LEFT JOIN defined other ON other.id = a.id AND other.qualified_name = a.qualified_name AND own.path IS NULL;

-- A `target` is the file or folder that a decision is attached to. `.` is the whole repository.
CREATE TEMP TABLE attachments AS
WITH
targets AS (
    SELECT id, unnest(paths) AS target, CAST(NULL AS VARCHAR) AS name, false AS is_gone FROM live_decisions
    UNION ALL
    SELECT id, path, name, is_gone FROM decision_symbols
),
file_names AS (
    SELECT f.path, f.path AS alias FROM changed_files f
    UNION
    SELECT f.path, b.path
    FROM changed_files f JOIN path_aliases a ON a.path = f.path JOIN path_aliases b ON b.lineage = a.lineage
)
SELECT DISTINCT p.id, n.path, CASE WHEN p.target = n.alias THEN n.path ELSE p.target END AS target, p.name, p.is_gone
FROM targets p JOIN file_names n ON p.target IN (n.alias, '.') OR starts_with(n.path, concat(p.target, '/'));
