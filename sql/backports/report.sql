-- Needs `chosen`: the rows of `tiered` to report, with `is_tried` for those worth a trial and
-- `is_traced` for those whose conflicts are worth tracing to earlier changes.

CREATE TEMP TABLE tried_files AS
WITH
tried AS (
    SELECT merge_sha, branch, ordinal, CASE WHEN is_traced THEN fork_ordinal END AS fork_ordinal FROM chosen
    WHERE $has_mirror AND is_tried AND verdict = 'gap' AND missing_commits IS NULL
)
SELECT t.*, c.path, c.old_path, c.status, c.old_blob_id, c.blob_id, coalesce(a.lineage, c.path) AS lineage
FROM tried t JOIN file_changes c ON c.merge_sha = t.merge_sha LEFT JOIN path_aliases a ON a.path = c.path;

-- What the trunk did to those files since the branches forked. `age` counts back from the newest.
CREATE TEMP TABLE trunk_edits AS
SELECT
    c.path, h.ordinal, concat_ws(' ', c.merge_sha, coalesce(c.old_blob_id, '-'), coalesce(c.blob_id, '-')) AS edit,
    CAST(row_number() OVER (PARTITION BY c.path ORDER BY h.ordinal DESC) AS BIGINT) AS age
FROM (SELECT path, min(fork_ordinal) AS fork_ordinal FROM tried_files WHERE fork_ordinal IS NOT NULL GROUP BY path) t
JOIN file_changes c ON c.path = t.path
JOIN pr_history h ON h.merge_sha = c.merge_sha AND h.ordinal > t.fork_ordinal
WHERE c.branch IN (SELECT branch FROM policies WHERE is_trunk);

-- Tries each gap's cherry-pick in the mirror, file by file. With no mirror the trial is null.
CREATE TEMP TABLE trials AS
WITH
ours AS (
    SELECT
        t.merge_sha, t.branch, t.path, t.lineage, t.ordinal, t.fork_ordinal, t.old_blob_id, t.blob_id,
        first_value(f.blob_id ORDER BY f.path = coalesce(t.old_path, t.path) DESC, f.path) AS our_blob_id
    FROM tried_files t
    LEFT JOIN tip_files f ON f.branch = t.branch AND f.lineage = t.lineage AND (t.status <> 'added' OR f.path = t.path)
    GROUP BY ALL
),
-- `trial_pick` reads only the last 60 edits before the fix.
with_earlier AS (
    SELECT
        o.merge_sha, o.branch, o.path, o.our_blob_id, o.old_blob_id, o.blob_id,
        array_agg(e.edit ORDER BY e.ordinal) FILTER (WHERE e.edit IS NOT NULL) AS earlier
    FROM ours o
    LEFT JOIN trunk_edits own ON own.path = o.path AND own.ordinal = o.ordinal
    LEFT JOIN trunk_edits e
        ON e.path = o.path AND e.ordinal > o.fork_ordinal AND e.ordinal < o.ordinal AND e.age <= coalesce(own.age, 0) + 60
    GROUP BY ALL
)
SELECT merge_sha, branch, path, trial_pick(our_blob_id, old_blob_id, blob_id, earlier) AS trial FROM with_earlier;

-- include: backports/tags.sql

CREATE TEMP TABLE report AS
WITH
outcomes AS (
    SELECT
        merge_sha, branch,
        CASE WHEN bool_or(NOT trial['is_clean']) THEN 'conflict' WHEN count(trial) = count(*) THEN 'clean' END AS applies,
        array_agg(path ORDER BY path) FILTER (WHERE NOT trial['is_clean']) AS conflicts
    FROM trials GROUP BY merge_sha, branch
),
prerequisites AS (
    SELECT n.merge_sha, n.branch, array_agg(n.needed ORDER BY c.ordinal) AS needs
    FROM (SELECT DISTINCT * FROM (SELECT merge_sha, branch, unnest(trial['needs']) AS needed FROM trials)) n
    JOIN pr_history c ON c.merge_sha = n.needed
    GROUP BY n.merge_sha, n.branch
),
with_backport AS (
    SELECT c.*, o.pr_number AS backport_pr, coalesce(o.ordinal, c.ordinal) AS carrier_ordinal
    FROM own_changes o RIGHT JOIN chosen c ON o.branch = c.branch AND o.merge_sha = c.backport_sha
),
first_tags AS (
    SELECT w.merge_sha, w.branch, first_value(t.tag ORDER BY t.released_at, version_key(t.tag)) AS tag
    FROM branch_tags t JOIN with_backport w ON w.branch = t.branch AND reaches(t.reach, w.carrier_ordinal)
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
        WHEN w.missing_commits IS NOT NULL
            THEN concat('git cherry-pick -x ', regexp_replace(array_to_string(w.missing_commits, ' '), '([0-9a-f]{12})[0-9a-f]+', '\1', 'g'))
        ELSE concat('git cherry-pick -x ', CASE WHEN w.is_merge THEN '-m 1 ' END, left(w.first_sha, 12) || '~..', left(w.merge_sha, 12))
    END AS cherry_pick,
    o.applies, coalesce(o.conflicts, $no_texts) AS conflicts, coalesce(p.needs, $no_texts) AS needs, w.dismissed
FROM with_backport w
LEFT JOIN first_tags t ON t.merge_sha = w.merge_sha AND t.branch = w.branch
LEFT JOIN outcomes o ON o.merge_sha = w.merge_sha AND o.branch = w.branch
LEFT JOIN prerequisites p ON p.merge_sha = w.merge_sha AND p.branch = w.branch;

CREATE TEMP TABLE skipped AS
SELECT DISTINCT 'trial_cherry_pick' AS leg, 'no_mirror' AS cause FROM chosen WHERE NOT $has_mirror AND is_tried AND verdict = 'gap'
UNION ALL
SELECT 'open_backports', 'no_forge_data' FROM (SELECT count(*) AS items FROM gh_items) CROSS JOIN (SELECT count(*) AS records FROM tracker_items WHERE kind = 'pr')
WHERE items + records = 0 AND $synced_at IS NULL
UNION ALL
SELECT 'recent_labels_and_backports', 'forge_stale' FROM policies WHERE is_trunk AND as_of > $synced_at + INTERVAL '1 day'
UNION ALL
SELECT DISTINCT 'some_hunks', reason FROM chosen WHERE reason IN ('diff_unread', 'file_unreadable');
