-- `ops/first_build.sql`, with the verdicts read from the ledger.
--
-- needs: pairs
-- gives: stored_rows (one row for each of `pairs`; `verdict` is null if the ledger lacks it)

-- include: ledger/policies.sql
-- include: backports/named.sql
-- include: backports/originals.sql (named = named_changes)
-- include: backports/build_pairs.sql

CREATE TEMP TABLE stored_rows AS
SELECT
    p.merge_sha, p.branch, v.verdict, v.reason, v.exact, v.is_ancestor, v.backport_sha, v.commits, v.missing_commits,
    v.open_security_commits
FROM pairs p LEFT JOIN verdicts v ON v.merge_sha = p.merge_sha AND v.branch = p.branch;

CREATE TEMP TABLE unjudged_pairs WITH (role = 'miss') AS SELECT merge_sha FROM stored_rows WHERE verdict IS NULL;

-- include: backports/named_verdicts.sql (rows = stored_rows)
-- include: backports/first_builds.sql
