-- A row of a stored report needs three grants: the trunk, the row's branch, and the branch that the fix was made on.
--
-- needs: granted
-- gives: result (each row of `backport_gaps` that the caller may read)

SELECT t.* FROM shared t
WHERE (SELECT count(*) FROM granted WHERE is_trunk) > 0
    AND t.branch IN (SELECT branch FROM granted) AND t.source_branch IN (SELECT branch FROM granted)
