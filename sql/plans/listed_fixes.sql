-- Chooses the fixes of a plan from the gaps that a report on the branch lists.
--
-- needs: listed_pairs, branches_in_report, dismissed_verdicts, $likelihood, $shown_sha_length
-- gives: planned_fixes (one row for each fix; `commits` is null if all of them are to be picked)

-- include: backports/listing.sql (rows = dismissed_verdicts)
-- include: shared/constants/shown_sha.sql

CREATE TEMP TABLE open_fixes AS
SELECT v.* FROM listed_pairs p JOIN dismissed_verdicts v ON v.merge_sha = p.merge_sha AND v.branch = p.branch
WHERE v.verdict IN ('gap', 'pending', 'unknown') AND v.dismissed IS NULL
    AND (v.tier = 'wanted' OR (v.tier = 'unmarked' AND v.likelihood >= $likelihood));

CREATE TEMP TABLE planned_fixes AS
SELECT
    merge_sha, backport_sha, false AS is_covered, false AS is_unaffected,
    coalesce(open_security_commits, CASE WHEN cardinality(missing_commits) > 0 THEN missing_commits END) AS commits
FROM open_fixes WHERE verdict = 'gap';

CREATE TEMP TABLE notes_not_planned WITH (role = 'notes') AS
SELECT concat(
    CASE verdict WHEN 'pending' THEN 'Not planned, as a backport is open: ' ELSE 'Not planned, as they could not be checked: ' END,
    string_agg(coalesce('#' || pr_number, 'upstream#' || upstream_pr, left(merge_sha, $shown_sha_length)), ', ' ORDER BY ordinal),
    '. Name them with --pr or --commit to plan them.') AS note
FROM open_fixes WHERE verdict <> 'gap' GROUP BY verdict ORDER BY verdict;

CREATE TEMP TABLE notes_before_range WITH (role = 'notes') AS
SELECT concat('Wanted fixes from before --since, which are open and not planned: ', before_range, '.') AS note
FROM branches_in_report WHERE before_range > 0;
