-- Tries the cherry-pick of each gap in memory, file by file, and on a conflict finds the earlier changes that it needs.
-- It reads the clone, so without one it gives no rows.
--
-- needs: listed_rows, policies, $has_mirror
-- gives: trial_picks (one row for each tried fix, branch and file)
-- gives: rename_conflicts (one row for each whose files all merge, but where git may not follow them; with the `paths` that stop it)

-- `trial_pick` reads only this many of the edits before a fix (`MOST_EARLIER` in its source).
SET max_earlier_edits = 60;

-- A row with no `fork_ordinal` gets no earlier edits, so its conflicts are not traced. Only a fix of the trunk has earlier
-- edits that a branch lacks. A test or a changelog is mended by hand, rather than with the feature that last edited it.
CREATE TEMP TABLE files_to_pick AS
WITH
gaps AS (
    SELECT
        r.merge_sha, r.branch, r.ordinal, CASE WHEN r.first_sha IS NULL THEN b.tip_sha END AS tip_sha,
        CASE WHEN r.traces_conflicts AND r.source_age = 0 AND NOT b.is_trunk THEN b.fork_ordinal END AS fork_ordinal
    FROM policies b JOIN listed_rows r ON r.branch = b.branch
    WHERE $has_mirror AND r.tries_pick AND r.verdict = 'gap' AND cardinality(r.missing_commits) = 0
        AND r.open_security_commits IS NULL
)
SELECT
    g.* REPLACE (CASE WHEN c.class NOT IN ('test', 'docs') THEN g.fork_ordinal END AS fork_ordinal),
    c.path, c.old_path, c.status, c.old_blob_id, c.blob_id, coalesce(a.lineage, c.path) AS lineage
FROM gaps g JOIN file_changes c ON c.merge_sha = g.merge_sha LEFT JOIN path_aliases a ON a.path = c.path;

-- What the trunk did to those files since the branches forked. `age` counts back from the newest edit.
CREATE TEMP TABLE trunk_edits AS
SELECT
    c.path, h.ordinal, concat_ws(' ', c.merge_sha, coalesce(c.old_blob_id, '-'), coalesce(c.blob_id, '-')) AS edit,
    CAST(row_number() OVER (PARTITION BY c.path ORDER BY h.ordinal DESC) AS BIGINT) AS age
FROM (SELECT path, min(fork_ordinal) AS fork_ordinal FROM files_to_pick WHERE fork_ordinal IS NOT NULL GROUP BY path) t
JOIN file_changes c ON c.path = t.path
JOIN pr_history h ON h.merge_sha = c.merge_sha AND h.ordinal > t.fork_ordinal
WHERE c.branch IN (SELECT branch FROM policies WHERE is_trunk);

CREATE TEMP TABLE trial_picks AS
WITH
branch_files AS (
    SELECT f.branch, f.path, f.blob_id, p.lineage
    FROM (
        SELECT l.lineage, coalesce(a.path, l.lineage) AS path
        FROM (SELECT DISTINCT lineage FROM files_to_pick) l LEFT JOIN path_aliases a ON a.lineage = l.lineage
    ) p
    JOIN files f ON f.path = p.path
),
with_branch_blob AS (
    SELECT
        t.merge_sha, t.branch, t.path, t.ordinal, t.fork_ordinal, t.old_blob_id, t.blob_id, t.tip_sha,
        first_value(f.blob_id ORDER BY f.path = coalesce(t.old_path, t.path) DESC, f.path) AS branch_blob_id,
        coalesce(bool_or(f.path = t.path AND t.status <> 'renamed'), false) AS is_in_place
    FROM files_to_pick t
    LEFT JOIN branch_files f ON f.branch = t.branch AND f.lineage = t.lineage AND (t.status <> 'added' OR f.path = t.path)
    GROUP BY ALL
),
-- The ages to read are listed, so that the join does not compare each fix with every edit of its file.
wanted_ages AS (
    SELECT
        t.merge_sha, t.branch, t.path, t.ordinal, t.fork_ordinal,
        unnest(generate_series(coalesce(own.age, 0) + 1, coalesce(own.age, 0) + $max_earlier_edits)) AS age
    FROM trunk_edits own RIGHT JOIN files_to_pick t ON own.path = t.path AND own.ordinal = t.ordinal
    WHERE t.fork_ordinal IS NOT NULL
),
earlier_edits AS (
    SELECT t.merge_sha, t.branch, t.path, array_agg(e.edit ORDER BY e.ordinal) AS earlier
    FROM trunk_edits e JOIN wanted_ages t ON e.path = t.path AND e.age = t.age
    WHERE e.ordinal > t.fork_ordinal AND e.ordinal < t.ordinal
    GROUP BY t.merge_sha, t.branch, t.path
)
SELECT
    t.merge_sha, t.branch, t.path, t.tip_sha, t.is_in_place,
    trial_pick(t.branch_blob_id, t.old_blob_id, t.blob_id, e.earlier) AS trial
FROM with_branch_blob t LEFT JOIN earlier_edits e ON e.merge_sha = t.merge_sha AND e.branch = t.branch AND e.path = t.path;

CREATE TEMP TABLE rename_conflicts AS
SELECT merge_sha, branch, pick_conflicts(tip_sha, merge_sha) AS paths
FROM (
    SELECT merge_sha, branch, tip_sha FROM trial_picks WHERE tip_sha IS NOT NULL
    GROUP BY ALL HAVING bool_and(coalesce(trial['is_clean'], false)) AND NOT bool_and(is_in_place)
);
