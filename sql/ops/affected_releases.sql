-- Which releases have the bug that a fix repairs. The fix and its cause are judged now; `ledger/affected_releases.sql` reads
-- their verdicts from the ledger.
--
-- needs: asked_fixes, pairs
-- gives: chosen_changes (one row for each fix, and each cause that needs a verdict)

-- include: backports/policies.sql
-- include: releases/causes.sql
-- include: releases/pairs.sql

CREATE TEMP TABLE chosen_changes AS SELECT merge_sha FROM asked_fixes UNION SELECT merge_sha FROM pairs;

-- include: backports/judgements.sql (judgements = judgements)
-- include: releases/presentation.sql
