-- For any other table that the branches share: all its rows belong to the trunk.
--
-- needs: granted
-- gives: result (every row of the table if the trunk is granted, and else none)

SELECT t.* FROM granted b RIGHT SEMI JOIN shared t ON b.is_trunk
