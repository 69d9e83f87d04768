-- A commit is seen with the branch that it is stored with.
--
-- needs: granted
-- gives: result (each row of `commit_ids` that the caller may read)

SELECT t.* FROM shared t WHERE t.branch IN (SELECT branch FROM granted)
