-- The branches that a caller may read: those that match the regular expression of the grant.
-- The other files here read these rows as `granted`, and all the rows of their own table as `shared`.
--
-- needs: $1
-- gives: result (one row for each granted branch)

SELECT * FROM branches WHERE regexp_like(branch, CAST($1 AS VARCHAR))
