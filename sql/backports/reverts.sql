-- Finds the fixes that a branch says it reverted. A later re-land or backport cancels a revert.
--
-- needs: policies, fix_commits, backport_commits
-- gives: reverted_fixes (one row for each fix and branch, the trunk included, whose last recorded event is a revert)

CREATE TEMP TABLE reverted_fixes AS
WITH
-- A revert may name a commit of the fix, a copy of one, or the change that merged the copy.
revert_targets AS (
    SELECT merge_sha, sha FROM fix_commits
    UNION SELECT merge_sha, sha FROM backport_commits WHERE evidence <> 'same_subject'
    UNION SELECT merge_sha, backport_sha FROM backport_commits WHERE evidence <> 'same_subject'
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
    SELECT c.merge_sha, c.branch, c.backport_sha, m.ordinal, false
    FROM backport_commits c JOIN commits m ON m.sha = c.sha WHERE c.evidence <> 'same_subject'
),
latest AS (
    SELECT *, row_number() OVER (PARTITION BY merge_sha, branch ORDER BY ordinal DESC, is_revert DESC) AS recency
    FROM events
)
SELECT merge_sha, branch, event_sha AS revert_sha FROM latest WHERE recency = 1 AND is_revert;
