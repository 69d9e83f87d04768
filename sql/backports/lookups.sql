-- Looks for each hunk in the files where it may be. Each distinct text is searched once, however many branches have it.
--
-- takes: found_by (how the files were found: `path` or `content`)
-- needs: edits, {{found_by}}_locations
-- gives: {{found_by}}_lookups (one row for each edit and blob, with the result of `hunk_presence`)

CREATE TEMP TABLE {{found_by}}_lookups AS
SELECT p.edit, p.blob_id, hunk_presence(e.hunk, b.text) AS found
FROM edits e
JOIN (SELECT DISTINCT edit, blob_id FROM {{found_by}}_locations) p ON p.edit = e.edit
JOIN blobs b ON b.blob_id = p.blob_id;
