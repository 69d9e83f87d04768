-- A change's first release may be a tag of another branch.
SELECT t.* REPLACE (r.tag AS first_release)
FROM (SELECT r.tag FROM granted b JOIN releases r ON r.branch = b.branch) r RIGHT JOIN shared t ON t.first_release = r.tag
