-- A row needs the trunk, its branch, and the branch that the fix was made on.
SELECT t.* FROM shared t
WHERE (SELECT count(*) FROM granted WHERE is_trunk) > 0
    AND t.branch IN (SELECT branch FROM granted) AND t.source_branch IN (SELECT branch FROM granted)
