-- Builds the rows of the answer: each verdict with its first release, its cherry-pick command and how that applies.
-- `listed_rows` has the rows of `tiered_verdicts` to report, and two more columns: `tries_pick`, whether to try the
-- cherry-pick, and `traces_conflicts`, whether to look for the earlier changes that it needs.
--
-- needs: listed_rows, policies, branch_changes, branch_tags, commit_verdicts, trial_picks
-- needs: $has_mirror, $synced_at, $no_texts
-- gives: report (one row for each listed fix and branch, with the columns of the table `backport_gaps`)

-- include: backports/trial_picks.sql
-- include: backports/tags.sql

-- The digits of a commit id in a command: short enough to read, and unambiguous even in a very large repository.
SET command_sha_length = 12;

-- GitHub's data is stale if git has a change this much newer than the last sync. A nightly sync stays within it.
SET max_sync_lag = INTERVAL '1 day';

CREATE TEMP TABLE listed_commits AS
WITH
with_tag AS (
    SELECT
        c.merge_sha, c.branch, c.sha, c.ordinal, c.subject, c.verdict, c.reason, c.backport_sha,
        first_value(t.tag ORDER BY t.released_at, t.key) AS first_tag
    FROM listed_rows r JOIN commit_verdicts c ON c.merge_sha = r.merge_sha AND c.branch = r.branch
    LEFT JOIN branch_changes o ON o.branch = c.branch AND o.merge_sha = c.backport_sha
    LEFT JOIN branch_tags t
        ON t.branch = c.branch AND c.verdict = 'covered' AND NOT t.is_prerelease
            AND reaches(t.reach, coalesce(o.ordinal, c.ordinal))
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8
)
SELECT
    merge_sha, branch,
    array_agg(named_struct(
        'sha', arrow_cast(sha, 'Utf8'), 'subject', arrow_cast(subject, 'Utf8'), 'verdict', arrow_cast(verdict, 'Utf8'),
        'reason', arrow_cast(reason, 'Utf8'), 'backport_sha', arrow_cast(backport_sha, 'Utf8'),
        'first_tag', arrow_cast(first_tag, 'Utf8')
    ) ORDER BY ordinal) AS commits,
    array_agg(arrow_cast(sha, 'Utf8')) FILTER (WHERE verdict IN ('covered', 'not_affected')) AS settled_commits
FROM with_tag GROUP BY merge_sha, branch;

CREATE TEMP TABLE report WITH (role = 'stored') AS
WITH
pick_outcomes AS (
    SELECT
        merge_sha, branch,
        CASE WHEN bool_or(NOT trial['is_clean']) THEN 'conflict' WHEN count(trial) = count(*) THEN 'clean' END AS applies,
        array_agg(arrow_cast(path, 'Utf8') ORDER BY path) FILTER (WHERE NOT trial['is_clean']) AS conflicts
    FROM trial_picks GROUP BY merge_sha, branch
),
prerequisites AS (
    SELECT n.merge_sha, n.branch, array_agg(arrow_cast(n.needed, 'Utf8') ORDER BY c.ordinal) AS needs
    FROM (SELECT DISTINCT * FROM (SELECT merge_sha, branch, unnest(trial['needs']) AS needed FROM trial_picks)) n
    JOIN pr_history c ON c.merge_sha = n.needed
    GROUP BY n.merge_sha, n.branch
),
-- `landed_ordinal` is that of the change that brought the fix to the branch: its backport, or the fix itself.
with_backport AS (
    SELECT
        r.* EXCLUDE (missing_commits), o.pr_number AS backport_pr, coalesce(o.ordinal, r.ordinal) AS landed_ordinal,
        c.commits,
        -- A commit that no record names is not missing if its lines are there, or its code is not.
        CASE WHEN cardinality(array_except(r.missing_commits, c.settled_commits)) > 0
            THEN array_except(r.missing_commits, c.settled_commits) ELSE r.missing_commits
        END AS missing_commits
    FROM branch_changes o RIGHT JOIN listed_rows r ON o.branch = r.branch AND o.merge_sha = r.backport_sha
    LEFT JOIN listed_commits c ON c.merge_sha = r.merge_sha AND c.branch = r.branch
),
first_tags AS (
    SELECT
        w.merge_sha, w.branch, first_value(t.tag ORDER BY t.released_at, t.key) FILTER (WHERE NOT t.is_prerelease) AS tag,
        first_value(CASE WHEN t.is_prerelease THEN t.tag END ORDER BY t.released_at, t.key) AS prerelease
    FROM branch_tags t JOIN with_backport w ON w.branch = t.branch AND reaches(t.reach, w.landed_ordinal)
    WHERE w.verdict = 'covered'
    GROUP BY w.merge_sha, w.branch
)
SELECT
    w.pr_number, w.merge_sha, w.branch, w.verdict, w.reason, w.exact, w.depth, w.title, w.author, w.merged_at,
    w.source_branch, w.tier, w.why, w.fix_signal, w.is_security, w.touches_source, w.policy,
    w.backport_sha, coalesce(w.open_pr, w.backport_pr) AS backport_pr, w.revert_sha, w.introduced_by,
    w.follows_sha, w.trunk_revert_sha, t.tag AS first_tag,
    w.hunks, w.applied AS hunks_applied, w.lacking AS hunks_lacking,
    coalesce(w.missing_commits, $no_texts) AS missing_commits,
    CASE
        WHEN w.verdict <> 'gap' THEN NULL
        WHEN w.commits_to_pick IS NOT NULL THEN concat('git cherry-pick -x ', regexp_replace(
            array_to_string(w.commits_to_pick, ' '), concat('([0-9a-f]{', $command_sha_length, '})[0-9a-f]+'), '\1', 'g'))
        ELSE concat(
            'git cherry-pick -x ', CASE WHEN w.is_merge THEN '-m 1 ' END,
            left(w.first_sha, $command_sha_length) || '~..', left(w.merge_sha, $command_sha_length))
    END AS cherry_pick,
    o.applies, coalesce(o.conflicts, $no_texts) AS conflicts, coalesce(p.needs, $no_texts) AS needs, w.dismissed,
    w.fix_sha, w.advisories, e.pr_number AS follows_pr, e.title AS follows_title, w.replaced_by,
    t.prerelease AS first_prerelease, w.commits
FROM (SELECT *, coalesce(open_security_commits, missing_commits) AS commits_to_pick FROM with_backport) w
LEFT JOIN pr_history e ON e.merge_sha = w.follows_sha
LEFT JOIN first_tags t ON t.merge_sha = w.merge_sha AND t.branch = w.branch
LEFT JOIN pick_outcomes o ON o.merge_sha = w.merge_sha AND o.branch = w.branch
LEFT JOIN prerequisites p ON p.merge_sha = w.merge_sha AND p.branch = w.branch;

CREATE TEMP TABLE skipped WITH (role = 'skipped') AS
SELECT DISTINCT 'trial_cherry_pick' AS leg, 'no_mirror' AS cause
FROM listed_rows WHERE NOT $has_mirror AND tries_pick AND verdict = 'gap'
UNION ALL
SELECT 'open_backports', 'no_forge_data'
FROM (SELECT count(*) AS items FROM gh_items) CROSS JOIN (SELECT count(*) AS records FROM tracker_items WHERE kind = 'pr')
WHERE items + records = 0 AND $synced_at IS NULL
UNION ALL
SELECT 'recent_labels_and_backports', 'forge_stale' FROM policies WHERE is_trunk AND as_of > $synced_at + $max_sync_lag
UNION ALL
SELECT DISTINCT 'some_hunks', reason FROM listed_rows WHERE reason IN ('diff_unread', 'file_unreadable');
