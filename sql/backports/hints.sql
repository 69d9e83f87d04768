-- Finds cheaply which branches may have done something about each change, so that only those pairs need judging.
--
-- needs: signals, policies, exact_copies, $idle
-- gives: recorded_hints (one row for each record or patch id that ties another change to one of `signals`)
-- gives: hints (one row for each change and other branch that may have copied it, undone it or got its cause)

-- include: backports/exact_copies.sql

-- A branch's change resembles a hunk if it has this share of the hunk's phrases, and is its opposite if it has this
-- share of them reversed. Both are as lax as the rules that decide later.
SET resembling_share = 0.4;
SET opposite_share = 0.25;

-- Such hunks must be this share of the change.
SET matching_share = 0.15;

-- Fewer phrases than this are the same by chance, unless they are the whole hunk.
SET fewest_shared_phrases = 3;

-- `sha` is the branch's change. A record `is_copy` of the change, or else names a revert or the backport of its cause.
CREATE TEMP TABLE recorded_hints AS
WITH
backport_links AS (SELECT merge_sha, target_merge_sha FROM links WHERE kind = 'backport_of')
SELECT s.merge_sha, l.merge_sha AS sha, l.kind = 'backport_of' AS is_copy, false AS is_identical
FROM signals s JOIN links l ON l.target_merge_sha = s.merge_sha WHERE l.kind IN ('backport_of', 'reverts')
UNION ALL
SELECT s.merge_sha, copy.merge_sha, true, m.sha = s.merge_sha AND s.first_sha IS NULL
FROM signals s JOIN commits m ON m.merge_sha = s.merge_sha JOIN commits copy ON copy.patch_id = m.patch_id
WHERE copy.merge_sha <> s.merge_sha
UNION ALL
SELECT s.merge_sha, c.merge_sha, true, false
FROM tracker_items t JOIN signals s ON s.pr_number = t.upstream_pr_number JOIN pr_history c ON c.pr_number = t.number
UNION ALL
SELECT s.merge_sha, b.merge_sha, false, false
FROM signals s JOIN links l ON l.merge_sha = s.merge_sha AND l.kind IN ('fixes', 'follows_up')
JOIN backport_links b ON b.target_merge_sha = l.target_merge_sha;

CREATE TEMP TABLE recent_branch_changes AS
SELECT c.merge_sha, c.ordinal, c.merged_at, r.sha IS NOT NULL AS is_recorded
FROM (SELECT min(merged_at) - $idle AS since FROM signals) s
CROSS JOIN (SELECT branch FROM policies WHERE is_release) b
JOIN pr_history c ON c.branch = b.branch
LEFT JOIN exact_copies r ON r.sha = c.merge_sha
WHERE c.merged_at >= s.since;

CREATE TEMP TABLE recent_branch_hunks AS
WITH
lineages AS (
    SELECT DISTINCT coalesce(a.lineage, f.path) AS lineage
    FROM path_aliases a RIGHT JOIN (SELECT unnest(files) AS path FROM signals) f ON f.path = a.path
)
SELECT c.*, l.lineage, edit_keys(h.hunk) AS keys
FROM recent_branch_changes c JOIN hunks h ON h.merge_sha = c.merge_sha
LEFT JOIN path_aliases a ON a.path = h.path
JOIN lineages l ON l.lineage = coalesce(a.lineage, h.path)
WHERE h.class = 'source' AND h.kind = 'code';

-- Only a fix is the follow-up of what a backport wrote, so other changes are compared with unexplained work alone.
CREATE TEMP TABLE resembling_changes AS
WITH
paths AS (
    SELECT
        coalesce(a.path, b.lineage) AS path, b.lineage, max(b.merged_at) AS until,
        max(b.merged_at) FILTER (WHERE NOT b.is_recorded) AS unexplained_until
    FROM recent_branch_hunks b LEFT JOIN path_aliases a ON a.lineage = b.lineage GROUP BY 1, 2
),
own_hunks AS (
    SELECT s.merge_sha, s.merged_at, p.lineage, h.new_start, edit_keys(h.hunk) AS keys
    FROM signals s JOIN (paths p JOIN hunks h ON h.path = p.path) ON h.merge_sha = s.merge_sha
    WHERE h.class = 'source' AND h.kind = 'code'
        AND CASE WHEN s.fix_signal IN ('fix_title', 'fix_fragment') THEN p.until ELSE p.unexplained_until END
            >= s.merged_at - $idle
),
counts AS (
    SELECT
        o.merge_sha, b.merge_sha AS sha, max(o.size) AS size, max(o.whole_size) AS whole_size,
        count(*) FILTER (WHERE o.key = b.key) AS same, count(*) FILTER (WHERE o.key <> b.key) AS opposite
    FROM (SELECT DISTINCT * FROM (SELECT merge_sha, merged_at, lineage, unnest(keys) AS key FROM recent_branch_hunks)) b
    JOIN (
        SELECT merge_sha, merged_at, lineage, new_start, size, whole_size, unnest(keys) AS key
        FROM (
            SELECT *, cardinality(keys) AS size, sum(cardinality(keys)) OVER (PARTITION BY merge_sha) AS whole_size
            FROM own_hunks
        )
    ) o ON o.lineage = b.lineage AND abs(o.key) = abs(b.key)
    WHERE b.merged_at >= o.merged_at - $idle AND b.merge_sha <> o.merge_sha
    GROUP BY o.merge_sha, o.lineage, o.new_start, b.merge_sha
),
matching_sizes AS (
    SELECT
        merge_sha, sha, $matching_share * max(whole_size) AS least_size,
        sum(size) FILTER (WHERE same >= $resembling_share * size AND same >= least(size, $fewest_shared_phrases)) AS same,
        sum(size) FILTER (WHERE opposite >= $opposite_share * size AND opposite >= least(size, $fewest_shared_phrases))
            AS opposite
    FROM counts GROUP BY merge_sha, sha
)
SELECT merge_sha, sha, coalesce(same, 0) >= coalesce(opposite, 0) AS is_copy
FROM matching_sizes WHERE greatest(same, opposite) >= least_size;

-- A pair `is_settled` if the branch has an exact copy, and nothing there speaks against it.
CREATE TEMP TABLE hints AS
SELECT h.merge_sha, b.branch, bool_or(h.is_copy) AS has_copy, bool_or(h.is_identical) AND bool_and(h.is_copy) AS is_settled
FROM policies b JOIN recent_branch_changes c ON b.is_release AND reaches(b.reach, c.ordinal)
JOIN (SELECT * FROM recorded_hints UNION ALL SELECT merge_sha, sha, is_copy, false FROM resembling_changes) h
    ON h.sha = c.merge_sha
JOIN signals s ON s.merge_sha = h.merge_sha AND c.merged_at >= s.merged_at - $idle
GROUP BY h.merge_sha, b.branch;
