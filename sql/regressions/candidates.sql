-- The changes that could have brought the bug, and what points at or speaks against some of them.
--
-- needs: blamed, fix_evidence, fixes, window_bounds, $has_repo, $window
-- gives: bad_history (one row for each change that the bad version has and that came before the fix)
-- gives: candidates (those rows without the redundant backports, each with `in_window`; `id` rises with time)
-- gives: direct_evidence (one row for each change and signal by which the report or a fix points at it)
-- gives: caveats (one row for each change that something speaks against)
-- gives: near (the candidates to score first: those in the window, and those with direct evidence)

-- include: regressions/window.sql
-- include: regressions/blamed.sql
-- include: regressions/fix_lines.sql

-- Within one branch, "picked from" marks a part that was split off a larger change, and so is no backport.
CREATE TEMP TABLE backport_pairs AS
SELECT DISTINCT l.merge_sha AS copy, l.target_merge_sha AS original
FROM (SELECT * FROM links WHERE kind = 'backport_of' AND evidence <> 'same_subject') l
JOIN pr_history o ON o.merge_sha = l.target_merge_sha
WHERE o.branch <> l.branch;

-- The bug's own fix, on every branch.
CREATE TEMP TABLE own_fixes AS
WITH
originals AS (
    SELECT coalesce(p.original, f.merge_sha) AS merge_sha
    FROM fixes f LEFT JOIN backport_pairs p ON p.copy = f.merge_sha WHERE f.role = 'own'
)
SELECT merge_sha FROM originals UNION SELECT p.copy FROM originals o JOIN backport_pairs p ON p.original = o.merge_sha;

-- The text of a change is read later, for the few that are listed.
CREATE TEMP TABLE bad_history AS
WITH
all_changes AS (
    SELECT
        c.ordinal AS id, c.merge_sha, c.year, NULL AS tracker, NULL AS key, NULL AS pr_number, NULL AS title,
        c.merged_at, NULL AS first_release, NULL AS files, c.diff_read,
        coalesce(is_ancestor(c.merge_sha, s.base), false) AS is_good
    FROM window_bounds s JOIN pr_history c ON is_ancestor(c.merge_sha, s.head)
    UNION ALL
    -- If the repository was never ingested: a tracker's merged pull requests, each at its lowest fix version.
    SELECT
        CAST(row_number() OVER (ORDER BY t.closed_at, t.key) AS BIGINT), NULL, NULL, t.tracker, upper(t.key), t.number,
        t.title, t.closed_at, t.release, t.files, 'files',
        coalesce(version_key(t.release) <= version_key(s.good), s.good IS NOT NULL)
    FROM window_bounds s CROSS JOIN (
        SELECT *, version AS release
        FROM (
            SELECT *, unnest(array_append(fix_versions, NULL)) AS version
            FROM tracker_items WHERE kind = 'pr' AND state = 'merged' AND NOT is_backport_pr
        )
        QUALIFY row_number() OVER (PARTITION BY tracker, key ORDER BY version_key(version)) = 1
    ) t
    WHERE NOT $has_repo AND coalesce(version_key(t.release) <= version_key(s.bad), s.bad IS NULL)
)
SELECT e.* FROM own_fixes f
RIGHT ANTI JOIN (SELECT e.* FROM window_bounds s CROSS JOIN all_changes e WHERE coalesce(e.merged_at < s.until, true)) e
    ON is_ancestor(f.merge_sha, e.merge_sha);

CREATE TEMP TABLE candidates AS
WITH
redundant AS (
    -- A backport stands for its original, unless the bad or the good version has the original itself.
    SELECT p.copy AS merge_sha FROM backport_pairs p CROSS JOIN window_bounds s
    GROUP BY p.copy HAVING bool_and(is_ancestor(p.original, s.head) OR coalesce(is_ancestor(p.original, s.base), false))
    UNION
    -- A change whose backport is in the good version did not bring the bug.
    SELECT p.original FROM backport_pairs p JOIN window_bounds s ON is_ancestor(p.copy, s.base)
),
latest AS (SELECT max(merged_at) AS newest FROM bad_history)
SELECT r.*, b.newest,
    NOT r.is_good
        AND (s.good IS NOT NULL OR coalesce(r.merged_at >= coalesce(s.since, b.newest - $window), true)) AS in_window
FROM (window_bounds s CROSS JOIN latest b)
CROSS JOIN (redundant c RIGHT ANTI JOIN bad_history r ON r.merge_sha = c.merge_sha);

-- Evidence about a change goes to its backport, if that is the candidate.
CREATE TEMP TABLE direct_evidence AS
WITH
evidence AS (
    SELECT merge_sha, 'blamed' AS signal, 1.0 / (1 + position) AS value, 'the report blames it' AS why FROM blamed
    UNION ALL
    SELECT * FROM fix_evidence
),
candidate_backports AS (
    SELECT DISTINCT p.original, c.merge_sha
    FROM evidence e JOIN backport_pairs p ON p.original = e.merge_sha JOIN candidates c ON c.merge_sha = p.copy
)
SELECT e.* REPLACE (coalesce(b.merge_sha, e.merge_sha) AS merge_sha)
FROM evidence e LEFT JOIN candidate_backports b ON b.original = e.merge_sha;

CREATE TEMP TABLE near AS
SELECT c.* FROM candidates c LEFT JOIN (SELECT DISTINCT merge_sha FROM direct_evidence) p ON p.merge_sha = c.merge_sha
WHERE c.in_window OR p.merge_sha IS NOT NULL;

CREATE TEMP TABLE refuse_empty WITH (role = 'refusal') AS
SELECT
    CASE
        WHEN s.head IS NULL AND $has_repo THEN 'the trunk may not be read; name a release branch with --bad-version'
        WHEN NOT $has_repo THEN concat(
            'the repository was never ingested, and no merged pull request of a tracker is in the window; ',
            'run `prlake ingest <path|url>`'
        )
        WHEN s.good IS NOT NULL THEN concat(
            'the window is empty: ', coalesce(s.bad, 'the trunk'), ' has no change of its own that ', s.good,
            ' lacks, before any fix; give an older good version'
        )
        ELSE 'the window is empty: no change was merged between those dates; widen --after and --before'
    END AS message,
    CASE WHEN s.head IS NULL OR NOT $has_repo THEN 'not_found' ELSE 'bad_request' END AS code
FROM window_bounds s CROSS JOIN (SELECT count(*) AS changes FROM candidates WHERE in_window) WHERE changes = 0;

CREATE TEMP TABLE caveats AS
WITH
reverted AS (
    SELECT l.target_merge_sha AS merge_sha FROM links l JOIN window_bounds s ON is_ancestor(l.merge_sha, s.head)
    WHERE l.kind IN ('reverts', 'relands') AND l.evidence <> 'same_subject' AND l.merge_sha <> l.target_merge_sha
    GROUP BY l.target_merge_sha HAVING first_value(l.kind ORDER BY l.ordinal DESC) = 'reverts'
)
SELECT merge_sha, min(why) AS why FROM (
    SELECT merge_sha, concat('but it is the fix of the like issue ', key) AS why FROM fixes WHERE role = 'borrowed'
    UNION ALL
    -- If the bug's own fix is known, the revert may be that fix.
    SELECT u.merge_sha, 'but it was reverted before the bad version'
    FROM reverted u LEFT ANTI JOIN fixes f ON f.role = 'own'
)
GROUP BY merge_sha;
