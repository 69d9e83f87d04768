-- The tags that release the project itself, or a package that has a branch.
--
-- takes: branches (a stage with the `package` of each branch)
-- needs: {{branches}}
-- gives: line_tags (one row for each such tag)

CREATE TEMP TABLE line_tags AS
SELECT r.*, coalesce(p.package, '') AS package, version_key(r.tag) AS key
FROM (SELECT DISTINCT package FROM {{branches}}) p RIGHT JOIN releases r ON p.package = package_name(r.tag)
WHERE r.is_primary OR p.package IS NOT NULL;
