-- The changes that edited each of `ranges`, also while its lines were in another file under another name.
--
-- needs: ranges, symbol_edits
-- gives: incomplete_traces (one row for each range that could not be followed to the change that first wrote it)

-- include: history/trace.sql
-- Each round crosses to one more file that no name leads to.
-- include: history/other_files.sql (from = range_edits, to = edits_in_two_files)
-- include: history/other_files.sql (from = edits_in_two_files, to = symbol_edits)

-- How many of the files that lost some of a function's lines are read.
SET max_source_files = 3;

CREATE TEMP TABLE incomplete_traces AS
SELECT r.range FROM ranges r LEFT ANTI JOIN symbol_edits s ON s.range = r.range AND s.edit = 'added';
