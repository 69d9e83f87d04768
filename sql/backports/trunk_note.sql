-- Names the trunk, and says if it is only a guess.
--
-- needs: policies, $other_trunks
-- gives: notes_trunk (one note)

CREATE TEMP TABLE notes_trunk WITH (role = 'notes') AS
SELECT concat('The trunk is ', branch, coalesce(
    ', which is a guess: it may be ' || $other_trunks || '. Name it with `prlake ingest --trunk`', ''), '.') AS note
FROM policies WHERE is_trunk;
