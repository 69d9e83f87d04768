-- A branch that is not ingested is seen only by a caller whose grant matches its name and that of its base.
--
-- needs: granted, $1
-- gives: result (each row of `other_branches` that the caller may read)

SELECT t.* FROM shared t
WHERE regexp_like(t.branch, CAST($1 AS VARCHAR)) AND t.base_branch IN (SELECT branch FROM granted)
