-- Names the trunk, and says if it is only a guess. In a fork it names the upstream too.
--
-- needs: policies, $other_trunks
-- gives: notes_trunk (one note for each)

CREATE TEMP TABLE notes_trunk WITH (role = 'notes') AS
SELECT
    CASE
        WHEN is_trunk THEN concat('The trunk is ', branch, coalesce(
            ', which is a guess: it may be ' || $other_trunks || '. Name it with `prlake ingest --trunk`', ''), '.')
        ELSE concat(
            'The upstream is ', branch, ', as of ', to_char(tip_at, '%Y-%m-%d'), '.',
            ' Its changes count since the fork, on ' || to_char(forked_at, '%Y-%m-%d') || '.')
    END AS note
FROM policies WHERE NOT is_release ORDER BY is_upstream;
