-- The first CI run and the first release tags that have a change, itself or by a backport. The verdicts are judged now;
-- `ledger/first_build.sql` reads them from the ledger.
--
-- needs: originals
-- gives: chosen_changes (one row for each named change)

-- include: backports/policies.sql
-- include: backports/named.sql
-- include: backports/originals.sql (named = named_changes)

CREATE TEMP TABLE chosen_changes AS SELECT DISTINCT merge_sha FROM originals;

-- include: backports/signals.sql
-- include: backports/build_pairs.sql
-- include: backports/judgements.sql (judgements = judgements)
-- include: backports/named_verdicts.sql (rows = judgements)
-- include: backports/first_builds.sql
