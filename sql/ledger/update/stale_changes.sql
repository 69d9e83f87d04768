-- The first step of an update: finds the changes whose rows in the ledger may be out of date, and puts them in batches.
-- A stamp is a hash of all that some rows depend on. README.md explains them.
--
-- needs: policies, branch_remarks, ledger_range, all_changes, fix_groups, considered_changes, change_stamps, patch_stamps
-- needs: record_stamps, file_stamps, exact_copies, likelihoods, $rules, $records, $grace, $has_mirror
-- gives: chosen_changes (one row for each change in the ledger's time range)
-- gives: stamped_pairs (one row for each change that is read, with the trunk)
-- gives: result (one row for each change of the ledger; `batch` is null if its rows are up to date)

-- include: backports/policies.sql
-- include: backports/remarks.sql
-- include: backports/related_changes.sql
-- include: backports/exact_copies.sql
-- include: backports/likelihoods.sql
-- include: ledger/update/range.sql
-- include: ledger/update/record_stamps.sql
-- include: ledger/update/file_stamps.sql

-- A change weighs 1, and 1 more for this many lines of a diff with source, on each branch. The weight stands for
-- the memory that judging takes.
SET lines_per_weight = 100;

-- The weight that is judged at once. Each batch plans the script and reads the branches again.
SET batch_weight = 20000;

-- An older change is judged on about this many branches: those that forked before it. A copy is judged on no more.
SET older_branches = 2;

-- The rest of a larger diff is mostly vendored or generated, and is not compared.
SET most_weighed_lines = 2000;

CREATE TEMP TABLE chosen_changes AS
SELECT c.merge_sha FROM ledger_range r JOIN all_changes c ON c.merged_at >= r.since OR c.is_upstream WHERE NOT c.is_copy;

CREATE TEMP TABLE stamped_pairs AS
SELECT c.merge_sha, b.branch FROM (SELECT branch FROM policies WHERE is_trunk) b CROSS JOIN considered_changes c;

CREATE TEMP TABLE new_branch_policies WITH (role = 'stored') AS
WITH
unread AS (SELECT branch, sum(stamp(merge_sha)) AS stamp FROM pr_history WHERE diff_read <> 'hunks' GROUP BY branch),
-- A branch may contain the changes of any other release branch.
shared AS (
    SELECT
        sum(stamp(b.branch, b.is_trunk, CASE WHEN b.is_upstream THEN b.fork_sha END)) AS names, sum(u.stamp) FILTER (WHERE NOT b.is_trunk) AS unread,
        sum(u.stamp) FILTER (WHERE b.is_trunk) AS unread_on_trunk
    FROM branches b LEFT JOIN unread u ON u.branch = b.branch
),
renames AS (SELECT sum(stamp(path, lineage)) AS stamp FROM path_aliases),
backport_links AS (SELECT branch, sum(stamp(merge_sha)) AS stamp FROM links WHERE kind = 'backport_of' GROUP BY branch)
SELECT
    p.*, m.unreleased_changes, m.unjudged_note,
    CASE WHEN p.is_trunk THEN r.since WHEN p.is_release AND p.policy <> 'eol' THEN least(r.fully_judged_since, p.forked_at) END AS judged_since,
    stamp(
        $rules, s.names, s.unread, s.unread_on_trunk, p.branch, b.fork_sha, p.cut_at,
        CASE WHEN s.unread IS NOT NULL AND NOT p.is_trunk THEN p.tip_sha END
    ) AS stamp,
    stamp(p.tip_sha, n.stamp, k.stamp) AS tip_stamp
FROM ledger_range r CROSS JOIN shared s CROSS JOIN renames n CROSS JOIN policies p
JOIN branches b ON b.branch = p.branch
JOIN branch_remarks m ON m.branch = p.branch
LEFT JOIN backport_links k ON k.branch = p.branch;

-- All but the trunk's own changes. When this differs, every row gets its tier again, though few are judged again.
CREATE TEMP TABLE shared_stamp AS
WITH
on_branches AS (
    SELECT s.* FROM (SELECT branch FROM policies WHERE NOT is_trunk) b JOIN change_stamps s ON s.branch = b.branch
)
SELECT stamp(sum(stamp), $records, $has_mirror) AS stamp FROM (
    SELECT stamp(
        stamp, CASE WHEN NOT is_trunk THEN tip_stamp END, version, package, parent, parent_basis, is_parent, is_development,
        age, policy, basis = 'setting', is_newest
    ) AS stamp
    FROM new_branch_policies
    UNION ALL
    SELECT stamp(c.stamp, p.stamp)
    FROM on_branches c JOIN commits m ON m.merge_sha = c.merge_sha LEFT JOIN patch_stamps p ON p.patch_id = m.patch_id
    UNION ALL
    SELECT stamp(o.branch, o.base_branch, o.upstream_pr_number)
    FROM policies b JOIN other_branches o ON o.base_branch = b.branch AND o.tip_at >= b.as_of - $grace
    WHERE o.upstream_pr_number IS NOT NULL
);

-- A change's id fixes the commits before it. But GitHub may say later which of them were merged together, by rebase.
CREATE TEMP TABLE earlier_rebases AS
SELECT merge_sha, sum(CASE WHEN first_sha IS NOT NULL THEN stamp(first_sha, merge_sha) END)
    OVER (PARTITION BY branch ORDER BY ordinal) AS stamp
FROM pr_history;

CREATE TEMP TABLE own_stamps AS
SELECT
    c.merge_sha, k.is_only_read, coalesce(g.fix_sha, c.merge_sha) AS fix_sha, g.relatives, c.merged_at,
    CASE WHEN c.touches_source THEN 1 + least(c.additions + c.deletions, $most_weighed_lines) / $lines_per_weight ELSE 1 END
        * CASE
            WHEN c.merged_at >= t.fully_judged_since AND x.sha IS NULL THEN m.branches ELSE least(m.branches, $older_branches)
        END AS weight,
    stamp(r.stamp, e.stamp) AS evidence_stamp, f.stamp AS trunk_stamp,
    stamp(
        r.stamp, e.stamp, c.ordinal, c.upstream_pr, c.title, c.body, c.author, c.labels, c.linked_issues, c.merged_at >= t.since,
        c.merged_at >= t.fully_judged_since, c.merged_at >= t.reported_since, c.merged_at >= t.always_tried_since,
        l.likelihood, l.likelihood_why, l.is_likely
    ) AS stamp
FROM ledger_range t CROSS JOIN (SELECT count(*) AS branches FROM policies WHERE policy <> 'eol') m
CROSS JOIN (considered_changes k JOIN pr_history c ON c.merge_sha = k.merge_sha)
JOIN record_stamps r ON r.merge_sha = c.merge_sha
LEFT JOIN likelihoods l ON l.merge_sha = c.merge_sha
JOIN earlier_rebases e ON e.merge_sha = c.merge_sha
LEFT JOIN file_stamps f ON f.merge_sha = c.merge_sha
LEFT JOIN exact_copies x ON x.sha = c.merge_sha
LEFT JOIN fix_groups g ON g.merge_sha = c.merge_sha;

WITH
relatives AS (
    SELECT r.merge_sha, sum(o.stamp) AS stamp
    FROM (SELECT merge_sha, unnest(relatives) AS relative FROM own_stamps) r JOIN own_stamps o ON o.merge_sha = r.relative
    GROUP BY r.merge_sha
),
changes AS (
    SELECT
        c.merge_sha, c.fix_sha, c.weight, c.evidence_stamp, c.trunk_stamp, min(c.merged_at) OVER fix AS fix_at,
        stamp(s.stamp, sum(stamp(c.stamp, r.stamp)) OVER fix) AS stamp
    FROM shared_stamp s CROSS JOIN (relatives r RIGHT JOIN own_stamps c ON c.merge_sha = r.merge_sha)
    WHERE NOT c.is_only_read
    WINDOW fix AS (PARTITION BY c.fix_sha)
),
-- A verdict on the trunk that read all its files may change with any commit.
stored AS (
    SELECT v.merge_sha, bool_or(v.reads_source) AS reads_trunk, bool_or(v.reads_whole_branch AND b.is_trunk) AS reads_all
    FROM (SELECT branch, is_trunk FROM policies) b JOIN verdicts v ON v.branch = b.branch GROUP BY v.merge_sha
),
stale AS (
    SELECT c.*, bool_or(
        (j.stamp IS DISTINCT FROM c.stamp) OR v.reads_all OR (v.reads_trunk AND (j.trunk_stamp IS DISTINCT FROM c.trunk_stamp))
    ) OVER (PARTITION BY c.fix_sha) AS is_stale
    FROM changes c LEFT JOIN judged_changes j ON j.merge_sha = c.merge_sha LEFT JOIN stored v ON v.merge_sha = c.merge_sha
)
-- The changes of one fix are peers in the window, so they stay together.
SELECT
    s.merge_sha, stamp, trunk_stamp, evidence_stamp, l.likelihood, l.likelihood_why, l.is_likely,
    CASE WHEN is_stale THEN
        sum(CASE WHEN is_stale THEN weight END) OVER (ORDER BY fix_at DESC, fix_sha) / $batch_weight
    END AS batch
FROM stale s LEFT JOIN likelihoods l ON l.merge_sha = s.merge_sha
ORDER BY s.merge_sha;
