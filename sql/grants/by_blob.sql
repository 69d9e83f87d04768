-- For a table with a `blob_id`: a row about a file's content is readable if any granted branch has that content.
--
-- gives: result (each row of the table that the caller may read)

SELECT t.* FROM (SELECT DISTINCT blob_id FROM files) f RIGHT SEMI JOIN shared t ON t.blob_id = f.blob_id
