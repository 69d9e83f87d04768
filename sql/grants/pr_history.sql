-- Hides a change's first release if that is a tag of a hidden branch.
--
-- needs: granted
-- gives: result (one row for each change of a granted branch)

SELECT t.* REPLACE (r.tag AS first_release)
FROM (SELECT r.tag FROM granted b JOIN releases r ON r.branch = b.branch) r RIGHT JOIN shared t ON t.first_release = r.tag
