-- The changes that `$pr`, `$commit` or `$issue` names. An issue is closed by a change whose messages
-- say so or whose text has its key, or by a tracker's record.
CREATE TEMP TABLE named AS
WITH
fixers AS (
    SELECT unnest(fixed_by) AS fixer FROM tracker_items WHERE kind = 'issue' AND key = $issue
    UNION
    SELECT CAST(number AS VARCHAR) FROM tracker_items WHERE kind = 'pr' AND array_has(fixes, $issue)
)
SELECT merge_sha, merge_sha AS sha FROM pr_history
WHERE pr_number = $pr OR array_has(linked_issues, TRY_CAST($issue AS BIGINT))
    OR (regexp_like($issue, '^[A-Z][A-Z0-9_]+-[0-9]+$') AND regexp_like(concat_ws(' ', upper(title), body), concat('\b', regexp_replace($issue, '[^A-Z0-9_-]', '', 'g'), '\b')))
UNION
SELECT c.merge_sha, c.merge_sha AS sha FROM fixers f JOIN pr_history c ON CAST(c.pr_number AS VARCHAR) = f.fixer
UNION
SELECT m.merge_sha, m.sha FROM fixers f JOIN commits m ON left(m.sha, 7) = left(f.fixer, 7) AND starts_with(m.sha, f.fixer)
UNION
SELECT merge_sha, sha FROM commits WHERE starts_with(sha, lower($commit));

CREATE TEMP TABLE refuse_fix AS
SELECT
    CASE
        WHEN $pr IS NOT NULL THEN concat('no merged pull request #', $pr, ' is in the lake; check the number, ingest again, or give --commit')
        WHEN $issue IS NOT NULL THEN concat('no change in the lake says that it closes issue ', regexp_replace($issue, '^([0-9])', '#\1'), '; give --pr or --commit')
        WHEN matches = 0 THEN concat('no ingested branch has a commit ', $commit, '; check the id, or ingest again')
        ELSE concat(matches, ' commits start with ', $commit, '; give more of the id')
    END AS message
FROM (SELECT count(*) AS matches FROM named)
WHERE matches = 0 OR (matches > 1 AND $commit IS NOT NULL);

-- A backport stands for the change of the trunk that it copies.
CREATE TEMP TABLE originals AS
WITH
trunk AS (SELECT branch FROM policies WHERE is_trunk),
backported AS (
    SELECT l.sha, l.merge_sha, l.target_merge_sha
    FROM trunk t JOIN pr_history c ON c.branch = t.branch JOIN links l ON l.target_merge_sha = c.merge_sha
    WHERE l.kind = 'backport_of' AND l.evidence <> 'same_subject' AND l.branch <> t.branch
)
SELECT DISTINCT coalesce(b.target_merge_sha, n.merge_sha) AS merge_sha, b.target_merge_sha IS NOT NULL AS is_by_backport
FROM named n LEFT JOIN backported b ON b.merge_sha = n.merge_sha AND (b.sha = n.sha OR n.sha = n.merge_sha);
