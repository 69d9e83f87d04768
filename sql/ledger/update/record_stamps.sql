-- Stamps the records that a verdict can rest on: the links to a change and from it, the commits with its patch ids, a
-- tracker's backports of it, and in turn the links to each of those copies, such as a revert.
--
-- needs: policies, considered_changes
-- gives: change_stamps (one row for each change; it covers where the change is, and its links)
-- gives: patch_stamps (one row for each patch id; it covers the commits that have it)
-- gives: record_stamps (one row for each of `considered_changes`)

CREATE TEMP TABLE change_stamps AS
WITH
-- Which branches have a change of a release branch, or one of its commits. For the trunk's, each branch's fork says that.
holders AS (
    SELECT c.merge_sha, sum(stamp(b.branch, c.sha)) AS stamp
    FROM policies b JOIN (
        SELECT m.merge_sha, m.sha, m.ordinal
        FROM (SELECT branch FROM policies WHERE NOT is_trunk) b JOIN pr_history c ON c.branch = b.branch
        JOIN commits m ON m.merge_sha = c.merge_sha
    ) c ON reaches(b.reach, c.ordinal)
    GROUP BY c.merge_sha
),
link_stamps AS (
    SELECT
        [l.merge_sha, l.target_merge_sha] AS ends,
        stamp(l.sha, l.merge_sha, l.branch, l.kind, l.target_sha, l.target_merge_sha, l.evidence, h.stamp) AS stamp
    FROM holders h RIGHT JOIN links l ON l.merge_sha = h.merge_sha WHERE l.kind <> 'closes'
),
linked AS (
    SELECT merge_sha, sum(stamp) AS stamp FROM (SELECT unnest(ends) AS merge_sha, stamp FROM link_stamps) GROUP BY merge_sha
)
SELECT
    c.merge_sha, c.branch, c.pr_number, c.range_patch_id,
    stamp(c.merge_sha, c.branch, c.pr_number, c.first_sha, c.diff_read, h.stamp, l.stamp) AS stamp
FROM linked l RIGHT JOIN (holders h RIGHT JOIN pr_history c ON c.merge_sha = h.merge_sha) ON c.merge_sha = l.merge_sha;

CREATE TEMP TABLE patch_stamps AS
SELECT m.patch_id, sum(stamp(m.sha, m.branch, c.stamp)) AS stamp
FROM change_stamps c JOIN commits m ON m.merge_sha = c.merge_sha WHERE m.patch_id IS NOT NULL GROUP BY m.patch_id;

CREATE TEMP TABLE record_stamps AS
WITH own AS (SELECT s.* FROM considered_changes c JOIN change_stamps s ON s.merge_sha = c.merge_sha)
SELECT merge_sha, sum(stamp) AS stamp FROM (
    SELECT c.merge_sha, stamp(c.stamp, p.stamp) AS stamp FROM own c LEFT JOIN patch_stamps p ON p.patch_id = c.range_patch_id
    UNION ALL
    SELECT m.merge_sha, stamp(m.sha, p.stamp)
    FROM own c JOIN commits m ON m.merge_sha = c.merge_sha LEFT JOIN patch_stamps p ON p.patch_id = m.patch_id
    UNION ALL
    SELECT c.merge_sha, stamp(l.sha, o.stamp, p.stamp)
    FROM own c JOIN links l ON l.target_merge_sha = c.merge_sha
    JOIN change_stamps o ON o.merge_sha = l.merge_sha
    JOIN commits m ON m.sha = l.sha LEFT JOIN patch_stamps p ON p.patch_id = m.patch_id
    UNION ALL
    SELECT c.merge_sha, stamp(t.is_backport_pr, o.stamp)
    FROM tracker_items t JOIN own c ON c.pr_number = t.upstream_pr_number JOIN change_stamps o ON o.pr_number = t.number
)
GROUP BY merge_sha;
