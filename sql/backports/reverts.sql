-- Finds the fixes that a branch says it reverted. A later re-land or backport cancels a revert.
--
-- needs: policies, fix_commits, copied_commits
-- gives: reverted_fixes (one row for each fix and branch, the trunk included, whose last recorded event is a revert)

CREATE TEMP TABLE reverted_fixes AS
WITH
copies AS (SELECT * FROM copied_commits WHERE evidence <> 'same_subject' AND NOT is_on_source),
-- A revert may name a commit of the fix, a copy of one, or the change that merged the copy.
revert_targets AS (
    SELECT merge_sha, sha FROM fix_commits
    UNION SELECT merge_sha, sha FROM copies
    UNION SELECT merge_sha, backport_sha FROM copies
),
reverts_and_relands AS (
    SELECT t.merge_sha, l.merge_sha AS event_sha, l.ordinal, l.kind = 'reverts' AS is_revert
    FROM revert_targets t JOIN links l ON l.target_sha = t.sha
    WHERE l.kind IN ('reverts', 'relands') AND l.merge_sha <> l.target_merge_sha
),
events AS (
    SELECT r.merge_sha, b.branch, r.event_sha, r.ordinal, r.is_revert
    FROM policies b JOIN reverts_and_relands r ON reaches(b.reach, r.ordinal)
    UNION ALL
    SELECT c.merge_sha, b.branch, c.backport_sha, c.commit_ordinal, false
    FROM policies b JOIN (
        SELECT c.*, m.ordinal AS commit_ordinal, o.is_trunk
        FROM policies o JOIN copies c ON c.made_on = o.branch JOIN commits m ON m.sha = c.sha
    ) c ON CASE WHEN c.is_trunk OR NOT b.is_trunk THEN reaches(b.reach, c.ordinal) END
),
latest AS (
    SELECT *, row_number() OVER (PARTITION BY merge_sha, branch ORDER BY ordinal DESC, is_revert DESC) AS recency
    FROM events
)
SELECT merge_sha, branch, event_sha AS revert_sha FROM latest WHERE recency = 1 AND is_revert;
