-- Lists the releases and pre-releases that were made from each branch. Those of a parent come from its children.
--
-- needs: policies, line_tags
-- gives: branch_tags (one row for each branch and tag)

CREATE TEMP TABLE branch_tags AS
SELECT b.branch, t.tag, t.sha, t.version, t.released_at, t.is_prerelease, t.key, t.reach
FROM policies b
JOIN (policies own RIGHT JOIN line_tags t ON t.branch = own.branch)
    ON t.package = b.package
    AND (t.branch = b.branch OR CASE WHEN b.is_trunk THEN reaches(b.reach, t.ordinal) ELSE own.parent = b.branch END);
