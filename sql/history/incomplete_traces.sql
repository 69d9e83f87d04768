-- The ranges that could not be followed back to the change that first wrote them.
--
-- needs: range_edits, ranges
-- gives: incomplete_traces (one row for each such range)

-- include: history/trace.sql

CREATE TEMP TABLE incomplete_traces AS
SELECT r.range FROM ranges r LEFT ANTI JOIN range_edits s ON s.range = r.range AND s.edit = 'added';
