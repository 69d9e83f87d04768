-- Finds the changes that touch the files or folders in `$path`, under any name that a file has had.
--
-- needs: $path, $is_one_of_all
-- gives: changes_in_paths (one row for each such change; none if no path is given)

CREATE TEMP TABLE path_touches AS
SELECT DISTINCT p.asked, f.merge_sha
FROM (SELECT unnest($path) AS asked) p
JOIN (
    SELECT f.merge_sha, coalesce(b.path, f.path) AS path
    FROM path_aliases a RIGHT JOIN file_changes f ON f.path = a.path LEFT JOIN path_aliases b ON b.lineage = a.lineage
    WHERE cardinality($path) > 0
) f ON p.asked IN (f.path, '') OR starts_with(f.path, concat(p.asked, '/'));

CREATE TEMP TABLE changes_in_paths AS SELECT DISTINCT merge_sha FROM path_touches;

-- A misspelt path would pass the gate.
CREATE TEMP TABLE refuse_path WITH (role = 'refusal') AS
SELECT
    concat('no change in the lake touches "', p.asked, '"; give a file or folder from the root of the repository') AS message,
    'not_found' AS code
FROM path_touches t RIGHT ANTI JOIN (SELECT unnest($path) AS asked) p ON p.asked = t.asked
WHERE cardinality($path) > 0 AND NOT $is_one_of_all;

CREATE TEMP TABLE notes_paths WITH (role = 'notes') AS
SELECT concat('Only the changes that touch ', array_to_string($path, ' or '), ' are listed, counted and checked.') AS note
WHERE cardinality($path) > 0;
