-- Gives each commit of a change its own verdict. Where the commit's own hunks and records do not tell, that is the
-- verdict of the change.
--
-- needs: pair_verdicts, commit_findings
-- gives: commit_verdicts (one row for each row of `commit_findings`)

CREATE TEMP TABLE commit_verdicts AS
WITH
with_reason AS (
    SELECT
        c.merge_sha, c.branch, c.sha, c.ordinal, c.subject, v.verdict AS change_verdict, v.reason AS change_reason,
        coalesce(c.backport_sha, CASE WHEN v.verdict <> 'covered' THEN c.applied_by END, v.backport_sha) AS backport_sha,
        CASE
            WHEN v.is_ancestor AND (v.verdict = 'covered' OR c.lacking = 0) THEN 'in_ancestry'
            WHEN c.backport_sha IS NULL AND c.applied = 0 AND (v.verdict = 'covered' OR v.reason = 'partial')
                AND c.is_for_other_code THEN 'code_absent'
            WHEN v.verdict IN ('covered', 'not_affected') THEN NULL
            WHEN v.reason = 'backport_reverted' AND c.applied = 0 THEN NULL
            WHEN c.backport_sha IS NOT NULL AND c.left_out = 0 THEN 'backported'
            WHEN c.is_open THEN
                CASE
                    WHEN v.reason <> 'partial' OR c.applied > 0 OR c.backport_sha IS NOT NULL THEN NULL
                    WHEN c.lacking + c.new_code > 0 THEN 'fix_absent'
                    WHEN c.diverged > 0 THEN 'code_diverged'
                END
            WHEN c.applied = 0 THEN 'code_absent'
            WHEN c.applied_by IS NOT NULL THEN 'same_edit'
            ELSE 'patch_present'
        END AS own_reason
    FROM pair_verdicts v JOIN commit_findings c ON c.merge_sha = v.merge_sha AND c.branch = v.branch
),
with_verdict AS (
    SELECT *,
        CASE
            WHEN own_reason IN ('in_ancestry', 'backported', 'same_edit') THEN 'covered'
            WHEN own_reason IN ('code_absent', 'patch_present') THEN 'not_affected'
            ELSE change_verdict
        END AS verdict
    FROM with_reason
)
SELECT
    merge_sha, branch, sha, ordinal, subject, verdict, coalesce(own_reason, change_reason) AS reason,
    CASE WHEN verdict = 'covered' AND coalesce(own_reason, change_reason) <> 'in_ancestry' THEN backport_sha END
        AS backport_sha
FROM with_verdict;
