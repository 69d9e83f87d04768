-- Stamps what a branch has of a change's files, under any of their names: their content at its tip, and its own changes
-- to them.
--
-- needs: stamped_pairs, policies
-- gives: file_stamps (one row for each of `stamped_pairs` where the branch has or had one of the files)

CREATE TEMP TABLE change_lineages AS
SELECT DISTINCT f.merge_sha, coalesce(a.lineage, f.path) AS lineage
FROM path_aliases a
RIGHT JOIN ((SELECT DISTINCT merge_sha FROM stamped_pairs) s JOIN file_changes f ON f.merge_sha = s.merge_sha)
    ON a.path = f.path;

CREATE TEMP TABLE stamped_paths AS
SELECT l.lineage, coalesce(a.path, l.lineage) AS path
FROM (SELECT DISTINCT lineage FROM change_lineages) l LEFT JOIN path_aliases a ON a.lineage = l.lineage;

CREATE TEMP TABLE file_stamps AS
WITH
stamped AS (SELECT branch, is_trunk, reach FROM policies WHERE branch IN (SELECT branch FROM stamped_pairs)),
changes AS (
    SELECT c.merge_sha, c.ordinal, b.is_trunk, stamp(c.merge_sha, c.first_sha, c.diff_read, l.merge_sha) AS stamp
    FROM (SELECT DISTINCT merge_sha FROM links WHERE kind = 'backport_of') l
    RIGHT JOIN (
        (SELECT branch, is_trunk FROM policies WHERE is_trunk IN (SELECT is_trunk FROM stamped)) b
        JOIN pr_history c ON c.branch = b.branch
    ) ON l.merge_sha = c.merge_sha
),
own_changes AS (
    SELECT b.branch, c.merge_sha, c.stamp
    FROM stamped b JOIN changes c ON CASE WHEN c.is_trunk = b.is_trunk THEN reaches(b.reach, c.ordinal) END
),
lineages AS (
    SELECT branch, lineage, sum(stamp) AS stamp FROM (
        SELECT f.branch, p.lineage, stamp(f.path, f.mode, f.blob_id) AS stamp
        FROM stamped_paths p JOIN (stamped b JOIN files f ON f.branch = b.branch) ON f.path = p.path
        UNION ALL
        SELECT o.branch, p.lineage, stamp(f.path, o.stamp)
        FROM stamped_paths p JOIN (own_changes o JOIN file_changes f ON f.merge_sha = o.merge_sha) ON f.path = p.path
    )
    GROUP BY branch, lineage
)
SELECT c.merge_sha, l.branch, sum(stamp(l.stamp)) AS stamp
FROM lineages l JOIN change_lineages c ON c.lineage = l.lineage
GROUP BY c.merge_sha, l.branch;
