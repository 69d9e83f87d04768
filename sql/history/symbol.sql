-- The definitions at `tip` that the caller's symbol names: by id, by qualified name, or by the end of one.
--
-- needs: tip_files, $is_id, $name, $path, $qualified_name
-- gives: ranges (one row for each definition, with its lines)

-- include: shared/index.sql

-- A definition in a test counts only if there is no other. For an id, an exact qualified name beats a longer one.
CREATE TEMP TABLE ranges AS
WITH
same_name AS (
    SELECT
        concat(f.path, '::', s.qualified_name) AS id, f.path, f.class, s.blob_id, s.name, s.qualified_name,
        s.start_line, s.end_line
    FROM (SELECT * FROM symbols WHERE name = $name) s JOIN tip_files f ON f.blob_id = s.blob_id
    WHERE coalesce(f.path = $path OR starts_with(f.path, concat($path, '/')), true)
        AND ends_with(concat('.', s.qualified_name), concat('.', $qualified_name))
)
SELECT CAST(row_number() OVER (ORDER BY id, start_line) AS BIGINT) AS range, * EXCLUDE (preference)
FROM (
    SELECT *, rank() OVER (ORDER BY class = 'test', qualified_name <> $qualified_name AND $is_id) AS preference
    FROM same_name
)
WHERE preference = 1;
