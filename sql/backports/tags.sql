-- Lists the releases that were made from each branch. Development versions do not count.
--
-- needs: policies
-- gives: branch_tags (one row for each branch and release tag)

CREATE TEMP TABLE branch_tags AS
SELECT b.branch, r.tag, r.sha, r.version, r.released_at, r.reach
FROM policies b JOIN releases r ON r.branch = b.branch OR (b.is_trunk AND reaches(b.reach, r.ordinal))
WHERE r.is_primary AND NOT regexp_like(r.tag, '(?i)dev[0-9]*$');
