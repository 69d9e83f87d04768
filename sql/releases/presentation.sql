-- Turns the status of each release into the answer of `affected-releases`.
--
-- needs: asked_fixes, fix_causes, release_statuses, judgements, $osv, $url
-- gives: result (one row for each release tag, oldest version first)

-- include: backports/signals.sql
-- include: backports/named_verdicts.sql (rows = judgements)
-- include: releases/statuses.sql
-- include: releases/osv.sql

CREATE TEMP TABLE summary WITH (role = 'summary') AS
SELECT
    f.pr_number, f.merge_sha, f.title, f.branch, c.merge_sha AS cause_sha, c.pr_number AS cause_pr, c.title AS cause_title,
    c.merged_at AS cause_at, c.basis AS cause_basis
FROM asked_fixes f
LEFT JOIN (
    SELECT k.merge_sha AS fix_sha, k.basis, c.merge_sha, c.pr_number, c.title, c.merged_at, c.ordinal
    FROM (SELECT merge_sha, cause_sha, max(basis) AS basis FROM fix_causes WHERE role = 'cause' GROUP BY 1, 2) k
    JOIN pr_history c ON c.merge_sha = k.cause_sha
) c ON c.fix_sha = f.merge_sha
ORDER BY f.ordinal, c.ordinal;

-- A trailer may be wrong, and a trace is an estimate.
CREATE TEMP TABLE epistemic WITH (role = 'epistemic') AS SELECT 'heuristic' AS epistemic;

CREATE TEMP TABLE skipped WITH (role = 'skipped') AS
SELECT DISTINCT 'some_releases' AS leg, 'not_ingested' AS cause FROM release_statuses WHERE reason = 'not_ingested'
UNION ALL
SELECT DISTINCT 'older_changes', 'trail_lost' FROM fix_causes WHERE basis = 'lost_trail' AND role = 'cause'
UNION ALL
SELECT DISTINCT 'some_backports', reason FROM judgements WHERE verdict = 'unknown';

CREATE TEMP TABLE notes WITH (role = 'notes') AS
SELECT unnest(array_remove_all([
    CASE
        WHEN tags = 0 THEN 'The lake has no release tag of this repository; fetch its tags, and ingest again.'
        WHEN fixed = 0 THEN 'No release has the fix yet.'
        ELSE ''
    END,
    CASE WHEN fixed = 0 AND tags > 0 AND not_affected = tags THEN 'The bug was never released.' ELSE '' END,
    CASE WHEN array_has(reasons, 'cause_unknown')
        THEN 'The fix names no cause, and its lines cannot be followed to their start, so earlier releases are unknown.' ELSE ''
    END,
    CASE WHEN array_has(reasons, 'some_lines_older')
        THEN 'A few of the lines that it changes are older than that cause, so the releases that have only those are unknown.'
        ELSE ''
    END,
    CASE WHEN array_has(reasons, 'old_lines_present')
        THEN 'It is a security fix, and its old lines are older than the cause that is named, so their releases count as affected.'
        ELSE ''
    END,
    CASE WHEN array_has(reasons, 'backported_without_cause')
        THEN 'A branch that seems to lack the cause took the fix, so its earlier releases are unknown.' ELSE ''
    END,
    CASE WHEN array_has_any(reasons, ['fix_unclear', 'cause_unclear'])
        THEN 'A branch may have the fix or its cause by no commit that can be named; `prlake backport-gap` has the evidence.'
        ELSE ''
    END,
    CASE WHEN array_has(reasons, 'not_ingested')
        THEN 'Some tags are on no ingested branch; add their branches with `prlake ingest --branch`.' ELSE ''
    END,
    CASE WHEN $osv AND $url IS NULL THEN 'The repository''s URL is not known; give it with --url.' ELSE '' END
], '')) AS note
FROM (
    SELECT
        count(*) AS tags, count(*) FILTER (WHERE status = 'fixed') AS fixed,
        count(*) FILTER (WHERE status = 'not_affected') AS not_affected, array_agg(DISTINCT reason) AS reasons
    FROM release_statuses
);

SELECT
    s.tag, s.branch, s.status, s.reason, s.version, s.is_prerelease, s.released_at, s.sha, s.merge_sha, s.backport_sha,
    s.revert_sha, s.cause_sha, k.basis AS cause_basis, s.cause_backport_sha
FROM (SELECT merge_sha, cause_sha, max(basis) AS basis FROM fix_causes WHERE role = 'cause' GROUP BY 1, 2) k
RIGHT JOIN release_statuses s ON s.merge_sha = k.merge_sha AND s.cause_sha = k.cause_sha
ORDER BY s.package, s.key, s.released_at, s.tag;
