-- Tells the reader when the repository has no release branch.
--
-- needs: policies
-- gives: notes_no_branches (one note, or none)

CREATE TEMP TABLE notes_no_branches WITH (role = 'notes') AS
SELECT 'No release branch was found. Name them with `prlake ingest <clone> --branch GLOB`.' AS note
FROM (SELECT count(*) AS branches FROM policies WHERE NOT is_trunk) WHERE branches = 0;
