-- Follows lines back through the history of their own files. Then it reads the rest of each change that seems to have
-- added one, to see if the line came from another file.
--
-- takes: history (a stage with the `merge_sha` and `ordinal` of each change to go back through)
-- takes: from (a stage with the `trail` of each line)
-- takes: to (what the stages' names start with)
-- needs: {{history}}, {{from}}, {{to}}_file_trails, {{to}}_change_trails
-- gives: {{to}}_file_groups (one row for each file, with the trails of its lines)
-- gives: {{to}}_file_versions (one row for each of those and change of it, under any name)
-- gives: {{to}}_change_groups (one row for each change that seems to have added lines, with their trails)
-- gives: {{to}}_change_versions (one row for each of those and file that has the lines, or may have had them)
-- gives: {{to}}_ended (one row for each line whose trail ends)
-- gives: {{to}}_moved (one row for each line that came from another file, with its `trail` there)

-- include: causes/follow.sql (name = {{to}}_file)
-- include: causes/follow.sql (name = {{to}}_change)

CREATE TEMP TABLE {{to}}_file_groups AS
SELECT coalesce(a.lineage, t.path) AS key, array_agg(t.trail) AS trails, max(t.trail['ordinal']) AS until
FROM path_aliases a RIGHT JOIN (SELECT trail['path'] AS path, trail FROM {{from}}) t ON t.path = a.path
GROUP BY 1;

CREATE TEMP TABLE {{to}}_file_versions AS
SELECT p.key, c.ordinal, f.merge_sha, f.year, f.path, f.old_path, f.blob_id, f.old_blob_id, f.content
FROM (
    SELECT g.key, g.until, coalesce(a.path, g.key) AS path FROM {{to}}_file_groups g LEFT JOIN path_aliases a ON a.lineage = g.key
) p
JOIN file_changes f ON f.path = p.path
JOIN {{history}} c ON c.merge_sha = f.merge_sha AND c.ordinal < p.until;

CREATE TEMP TABLE {{to}}_change_groups AS
SELECT trail['ordinal'] AS key, array_agg(trail) AS trails, array_distinct(array_agg(trail['path'])) AS paths
FROM {{to}}_file_trails WHERE trail['state'] IN ('added', 'replaced') GROUP BY 1;

CREATE TEMP TABLE {{to}}_change_versions AS
SELECT g.key, c.ordinal, f.merge_sha, f.year, f.path, f.old_path, f.blob_id, f.old_blob_id, f.content
FROM {{to}}_change_groups g JOIN {{history}} c ON c.ordinal = g.key JOIN file_changes f ON f.merge_sha = c.merge_sha
WHERE (f.class = 'source' AND f.deletions > 0) OR array_has(g.paths, f.path);

CREATE TEMP TABLE {{to}}_ended AS
SELECT trail['id'] AS id, trail['ordinal'] AS ordinal, trail['state'] AS state
FROM {{to}}_file_trails WHERE trail['state'] NOT IN ('added', 'replaced')
UNION ALL
SELECT trail['id'], trail['ordinal'], trail['state'] FROM {{to}}_change_trails WHERE trail['state'] <> 'open';

CREATE TEMP TABLE {{to}}_moved AS SELECT trail FROM {{to}}_change_trails WHERE trail['state'] = 'open';
