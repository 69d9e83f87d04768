-- Builds the rows of the answer: each verdict with its first release, its cherry-pick command and how that applies.
-- `listed_rows` has the rows of `dismissed_verdicts` to report, and two more columns: `tries_pick`, whether to try the
-- cherry-pick, and `traces_conflicts`, whether to look for the earlier changes that it needs.
--
-- needs: listed_rows, branch_tags, trial_picks, rename_conflicts, $no_texts
-- gives: report (one row for each listed fix and branch, with the columns of the table `backport_gaps`)

-- include: backports/trial_picks.sql
-- include: backports/tags.sql

-- The digits of a commit id in a command: short enough to read, and unambiguous even in a very large repository.
SET command_sha_length = 12;

CREATE TEMP TABLE listed_commits AS
WITH
parts AS (
    SELECT
        merge_sha, branch, c['sha'] AS sha, c['subject'] AS subject, c['verdict'] AS verdict, c['reason'] AS reason,
        c['backport_sha'] AS backport_sha
    FROM (SELECT merge_sha, branch, unnest(commits) AS c FROM listed_rows)
),
with_tag AS (
    SELECT c.*, m.ordinal, first_value(t.tag ORDER BY t.released_at, t.key) AS first_tag
    FROM parts c JOIN commits m ON m.sha = c.sha
    LEFT JOIN pr_history o ON o.merge_sha = c.backport_sha
    LEFT JOIN branch_tags t
        ON t.branch = c.branch AND c.verdict = 'covered' AND NOT t.is_prerelease
            AND reaches(t.reach, coalesce(o.ordinal, m.ordinal))
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8
)
SELECT
    merge_sha, branch,
    array_agg(named_struct(
        'sha', arrow_cast(sha, 'Utf8'), 'subject', arrow_cast(subject, 'Utf8'), 'verdict', arrow_cast(verdict, 'Utf8'),
        'reason', arrow_cast(reason, 'Utf8'), 'backport_sha', arrow_cast(backport_sha, 'Utf8'),
        'first_tag', arrow_cast(first_tag, 'Utf8')
    ) ORDER BY ordinal) AS commits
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
        r.* EXCLUDE (commits), o.pr_number AS backport_pr, coalesce(o.ordinal, r.ordinal) AS landed_ordinal, c.commits
    FROM listed_rows r LEFT JOIN pr_history o ON o.merge_sha = r.backport_sha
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
    w.hunks, w.hunks_applied, w.hunks_lacking, w.missing_commits,
    CASE
        WHEN w.verdict <> 'gap' THEN NULL
        WHEN cardinality(w.commits_to_pick) > 0 THEN concat('git cherry-pick -x ', regexp_replace(
            array_to_string(w.commits_to_pick, ' '), concat('([0-9a-f]{', $command_sha_length, '})[0-9a-f]+'), '\1', 'g'))
        ELSE concat(
            'git cherry-pick -x ', CASE WHEN w.is_merge THEN '-m 1 ' END,
            left(w.first_sha, $command_sha_length) || '~..', left(w.merge_sha, $command_sha_length))
    END AS cherry_pick,
    CASE WHEN cardinality(x.paths) > 0 THEN 'conflict' ELSE o.applies END AS applies,
    coalesce(o.conflicts, x.paths, $no_texts) AS conflicts, coalesce(p.needs, $no_texts) AS needs, w.dismissed,
    w.fix_sha, w.advisories, e.pr_number AS follows_pr, e.title AS follows_title, w.replaced_by,
    t.prerelease AS first_prerelease, w.commits, w.cause_sha, y.pr_number AS cause_pr, w.cause_basis, w.likelihood,
    w.likelihood_why, w.upstream_pr
FROM (SELECT *, coalesce(open_security_commits, missing_commits) AS commits_to_pick FROM with_backport) w
LEFT JOIN pr_history e ON e.merge_sha = w.follows_sha
LEFT JOIN pr_history y ON y.merge_sha = w.cause_sha
LEFT JOIN first_tags t ON t.merge_sha = w.merge_sha AND t.branch = w.branch
LEFT JOIN pick_outcomes o ON o.merge_sha = w.merge_sha AND o.branch = w.branch
LEFT JOIN rename_conflicts x ON x.merge_sha = w.merge_sha AND x.branch = w.branch
LEFT JOIN prerequisites p ON p.merge_sha = w.merge_sha AND p.branch = w.branch;
