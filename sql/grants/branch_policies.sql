-- A branch's place and policy are worked out from the other branches, so a caller who cannot read them all gets no row.
-- `prlake branches` works them out from those that are granted.
--
-- gives: result (no rows)

SELECT * FROM shared WHERE false
