-- `ops/affected_releases.sql`, with the verdicts read from the ledger.
--
-- needs: judgements
-- gives: unjudged_pairs (one row for each pair that the ledger lacks)

-- include: ledger/policies.sql
-- include: releases/causes.sql
-- include: releases/pairs.sql
-- include: releases/stored_verdicts.sql

CREATE TEMP TABLE unjudged_pairs WITH (role = 'miss') AS SELECT merge_sha FROM judgements WHERE verdict IS NULL;

-- include: releases/presentation.sql
