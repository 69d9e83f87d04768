-- Judges all that a report may list, up to `dismissed_verdicts`.
--
-- needs: all_changes, time_range, followed_start, offers
-- gives: chosen_changes (one row for each change in the time range, or that may be followed)
-- gives: wanted_pairs (one row for each change and branch that the report may list)

-- include: backports/policies.sql
-- include: backports/reported_branches.sql
-- include: backports/time_range.sql

CREATE TEMP TABLE chosen_changes AS
SELECT c.merge_sha
FROM time_range t CROSS JOIN followed_start f JOIN all_changes c ON c.merged_at >= least(t.since, f.since) OR c.is_upstream
WHERE NOT c.is_copy;

-- include: backports/signals.sql
-- include: backports/hints.sql
-- include: backports/offers.sql

CREATE TEMP TABLE wanted_pairs AS
SELECT o.merge_sha, o.branch FROM time_range t CROSS JOIN offers o
WHERE o.is_followed OR o.merged_at >= CASE WHEN o.is_after_fork THEN t.since ELSE t.inherited_since END;

-- include: backports/supporting_pairs.sql (all_pairs = pairs)
-- include: backports/judgements.sql (judgements = judgements)
-- include: backports/likelihoods.sql
-- include: backports/tiers.sql
-- include: backports/scopes.sql
-- include: backports/dismissals.sql (rows = scoped_verdicts, to = dismissed_verdicts)
