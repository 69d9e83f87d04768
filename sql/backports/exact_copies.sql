-- Finds the changes of release branches that have the patch id of a change of the trunk.
--
-- needs: policies
-- gives: exact_copies (one row for each)

CREATE TEMP TABLE exact_copies AS
SELECT DISTINCT copy.merge_sha AS sha
FROM (
    SELECT m.merge_sha, m.patch_id FROM (SELECT branch FROM policies WHERE is_release) b JOIN commits m ON m.branch = b.branch
) copy
JOIN (
    SELECT m.merge_sha, m.patch_id FROM (SELECT branch FROM policies WHERE is_trunk) b JOIN commits m ON m.branch = b.branch
    WHERE m.sha = m.merge_sha
) original ON original.patch_id = copy.patch_id AND original.merge_sha <> copy.merge_sha;
