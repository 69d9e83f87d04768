-- A tag belongs to its branch.
--
-- needs: granted
-- gives: result (each row of `releases` that the caller may read)

SELECT t.* FROM granted b RIGHT SEMI JOIN shared t ON t.branch = b.branch
