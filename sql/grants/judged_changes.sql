-- A change belongs to the branch that it was made on. Its stamps cover hidden branches too, so they are left out.
--
-- gives: result (each row of `judged_changes` that the caller may read)

SELECT t.* REPLACE (NULL AS stamp, NULL AS trunk_stamp) FROM shared t LEFT SEMI JOIN pr_history c ON c.merge_sha = t.merge_sha
