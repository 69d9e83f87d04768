-- A change and a later change that is recorded as its backport.
--
-- gives: result (one row for each change and backport of it on another branch)

SELECT DISTINCT
    l.repo,
    original.pr_number, original.merge_sha, original.title, original.merged_at,
    backport.branch, backport.pr_number AS backport_pr, backport.merge_sha AS backport_sha,
    backport.merged_at AS backported_at, backport.first_release
FROM links l
JOIN pr_history original ON original.repo = l.repo AND original.merge_sha = l.target_merge_sha
JOIN pr_history backport ON backport.repo = l.repo AND backport.merge_sha = l.merge_sha
WHERE l.kind = 'backport_of' AND l.evidence <> 'same_subject' AND backport.branch <> original.branch
