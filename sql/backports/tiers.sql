-- Says why each fix matters to each branch, and so which tier of the report it is in: `wanted`, `unmarked` or `other`.
--
-- needs: verdicts, fixes, edits, policies, reported_branches, branch_changes, reverted_fixes, source_presence
-- needs: marked_versions, backport_labels, fix_versions, open_backports, dismissals
-- gives: tiered_verdicts (one row for each fix and reported branch)

-- include: backports/marks.sql

CREATE TEMP TABLE tiered_verdicts AS
WITH
-- A mark asks for the branch of its version and all newer ones, or for every branch if it has no version.
-- `by_name` says that the request names this very branch.
requests AS (
    SELECT m.merge_sha, b.branch, coalesce(m.version_key = version_key(b.branch), false) AS by_name
    FROM policies b
    JOIN marked_versions m ON m.version_key IS NULL OR m.version_key <= coalesce(version_key(b.branch), m.version_key)
    UNION ALL
    SELECT merge_sha, branch, true FROM backport_labels WHERE branch IS NOT NULL
    UNION ALL
    SELECT merge_sha, branch, true FROM fix_versions
    UNION ALL
    SELECT merge_sha, branch, true FROM open_backports
),
marked AS (SELECT merge_sha, branch, bool_or(by_name) AS by_name FROM requests GROUP BY merge_sha, branch),
oldest_backport AS (
    SELECT v.merge_sha, max(b.age) AS age
    FROM policies b JOIN verdicts v ON v.branch = b.branch
    WHERE v.verdict = 'covered' AND v.backport_sha IS NOT NULL
    GROUP BY v.merge_sha
),
-- The fix names a change as its cause or as its first part, and that change was backported to the branch.
follow_ups AS (
    SELECT l.merge_sha, o.branch, max(o.merge_sha) AS follows_sha
    FROM fixes f
    JOIN links l ON l.merge_sha = f.merge_sha AND l.kind IN ('fixes', 'follows_up')
    JOIN links backport ON backport.target_merge_sha = l.target_merge_sha
        AND backport.kind = 'backport_of' AND backport.evidence <> 'same_subject'
    JOIN branch_changes o ON o.merge_sha = backport.merge_sha
    GROUP BY l.merge_sha, o.branch
),
-- A revert may be partial, name the wrong fix or be followed by a re-land. So it counts only if the trunk has none of
-- the fix's edits left.
trunk_reverts AS (
    SELECT r.merge_sha, r.revert_sha
    FROM policies b JOIN reverted_fixes r ON r.branch = b.branch AND b.is_trunk
    LEFT ANTI JOIN (SELECT e.merge_sha FROM source_presence s JOIN edits e ON e.edit = s.edit WHERE s.is_kept_on_source) k
        ON k.merge_sha = r.merge_sha
),
-- The fixes from a branch for which the trunk has no change of its own: it lacks the fix, or merged the same commits.
open_on_trunk AS (
    SELECT v.merge_sha FROM policies b JOIN verdicts v ON v.branch = b.branch
    WHERE b.is_trunk AND (v.verdict IN ('gap', 'unknown') OR v.is_ancestor)
),
dismissed AS (
    SELECT f.merge_sha, b.branch, max(d.reason) AS reason
    FROM dismissals d
    JOIN fixes f ON f.pr_number = d.pr_number OR starts_with(f.merge_sha, d.sha)
    JOIN policies b ON regexp_like(b.branch, d.pattern) OR regexp_like(b.version, d.pattern)
    GROUP BY f.merge_sha, b.branch
),
facts AS (
    SELECT
        v.*, f.ordinal, f.pr_number, f.title, f.author, f.merged_at, f.source_branch, f.is_merge, f.first_sha,
        -- A version bump quotes the CVEs of one release line of a dependency, and a branch may use another line. So a
        -- change with no source counts only if it is no chore and the branch has all the lines that it replaces.
        f.is_marked_security
            OR (f.names_vulnerability AND (f.touches_source OR (v.lacking = v.hunks AND NOT f.is_chore))) AS is_security,
        f.touches_source, f.fix_signal,
        b.policy, b.age, b.is_trunk, b.is_newest, b.fork_ordinal,
        m.merge_sha IS NOT NULL AS is_marked, coalesce(m.by_name, false) AS is_marked_by_name,
        coalesce(o.age > b.age, false) AS is_on_older,
        CASE WHEN NOT b.is_trunk
            THEN coalesce(u.follows_sha, CASE WHEN f.fix_signal IS NOT NULL THEN v.old_lines_written_by END)
        END AS follows_sha,
        CASE WHEN NOT b.is_trunk THEN t.revert_sha END AS trunk_revert_sha,
        d.reason AS dismissed, k.merge_sha IS NOT NULL AS is_open_on_trunk
    FROM verdicts v
    JOIN fixes f ON f.merge_sha = v.merge_sha
    JOIN reported_branches b ON b.branch = v.branch
    LEFT JOIN marked m ON m.merge_sha = v.merge_sha AND m.branch = v.branch
    LEFT JOIN oldest_backport o ON o.merge_sha = v.merge_sha
    LEFT JOIN follow_ups u ON u.merge_sha = v.merge_sha AND u.branch = v.branch
    LEFT JOIN trunk_reverts t ON t.merge_sha = v.merge_sha
    LEFT JOIN open_on_trunk k ON k.merge_sha = v.merge_sha
    LEFT JOIN dismissed d ON d.merge_sha = v.merge_sha AND d.branch = v.branch
),
with_why AS (
    SELECT *,
        CASE
            WHEN is_security THEN 'security'
            WHEN is_trunk THEN 'branch_only'
            WHEN is_marked THEN 'marked'
            WHEN is_on_older OR source_branch <> trunk THEN 'on_older_branch'
            WHEN follows_sha IS NOT NULL THEN 'follow_up'
            WHEN reason = 'partial' AND fix_signal IS NOT NULL THEN 'partly_backported'
            ELSE coalesce(fix_signal, 'change')
        END AS why
    FROM (SELECT branch AS trunk FROM policies WHERE is_trunk) CROSS JOIN facts
)
SELECT *,
    CASE
        WHEN policy = 'security' AND NOT (is_security OR is_marked_by_name) THEN 'other'
        WHEN trunk_revert_sha IS NOT NULL AND verdict <> 'covered' THEN 'other'
        WHEN why IN ('security', 'marked') THEN 'wanted'
        WHEN NOT touches_source THEN 'other'
        WHEN why IN ('on_older_branch', 'follow_up', 'branch_only', 'partly_backported') THEN 'wanted'
        WHEN fix_signal IS NOT NULL THEN 'unmarked'
        ELSE 'other'
    END AS tier
FROM with_why;
