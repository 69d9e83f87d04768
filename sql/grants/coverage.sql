-- How much was read names no branch, and a caller with any branch needs it to trust a count.
--
-- needs: granted
-- gives: result (every row of `coverage`, if any branch is granted)

SELECT * FROM shared WHERE (SELECT count(*) FROM granted) > 0
