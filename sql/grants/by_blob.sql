-- What a text holds goes with any granted branch that has the text.
SELECT t.* FROM (SELECT DISTINCT blob_id FROM files) f RIGHT SEMI JOIN shared t ON t.blob_id = f.blob_id
