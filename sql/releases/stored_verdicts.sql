-- Reads the verdicts on `pairs` from the ledger.
--
-- needs: pairs, fix_causes
-- gives: judgements (one row for each of `pairs`; `verdict` is null if the ledger lacks it)
-- gives: chosen_changes (one row for each fix that names a cause, since only there does it matter if it is about security)

CREATE TEMP TABLE chosen_changes AS SELECT DISTINCT merge_sha FROM fix_causes WHERE role = 'lines';

CREATE TEMP TABLE judgements AS
SELECT
    p.merge_sha, p.branch, v.verdict, v.reason, v.exact, v.is_ancestor, v.backport_sha, v.revert_sha, v.commits,
    v.missing_commits, v.open_security_commits
FROM pairs p LEFT JOIN verdicts v ON v.merge_sha = p.merge_sha AND v.branch = p.branch;
