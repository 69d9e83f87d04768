-- One verdict for each row of `pairs` (merge_sha, branch).

-- include: backports/signals.sql
-- include: backports/ancestry.sql
-- include: backports/records.sql
-- include: backports/trackers.sql
-- include: backports/places.sql
-- include: backports/presence.sql
-- include: backports/symbols.sql
-- include: backports/branch_history.sql
-- include: backports/at_source.sql
-- include: backports/origins.sql
-- include: backports/findings.sql

-- The first rule that holds gives the reason, and the reason gives the verdict.
CREATE TEMP TABLE verdicts AS
WITH
unread AS (
    SELECT branch, max(merged_at) AS until FROM own_changes WHERE diff_read <> 'hunks' GROUP BY branch
),
evidence AS (
    SELECT
        c.merge_sha, c.branch, c.is_ancestor, f.diff_read, f.pr_number,
        coalesce(t.hunks, 0) AS hunks, coalesce(t.applied, 0) AS applied, coalesce(t.lacking, 0) AS lacking,
        t.rewritten, t.lacking_exactly, t.dropped, t.diverged, t.unreadable, t.symbols_found, t.is_exact,
        -- New code is missed only on a branch that has a place for all the rest of the fix.
        CASE WHEN t.homeless = 0 THEN t.new_code ELSE 0 END AS new_code,
        coalesce(t.untouched + CASE WHEN t.homeless = 0 THEN t.new_files ELSE 0 END, 0) AS untouched,
        t.applied_size, t.lacking_size, t.diverged_size, t.relevant_size, t.made_size, t.size,
        t.undone_by, t.was_applied, t.written_by, t.introduced_by, t.likest_sha,
        coalesce(r.is_stated, false) AS is_stated, coalesce(r.has_patch_id, false) AS has_patch_id,
        r.is_explicit, r.shares_files, r.has_subject, r.is_identical, r.says_partial, r.missing_commits,
        r.backport_sha AS recorded_sha,
        coalesce(r.names_whole OR r.missing_commits IS NULL, false) AS is_whole,
        coalesce(r.touches_source OR NOT f.touches_source, false) AS record_has_code,
        v.revert_sha, coalesce(x.is_done, false) AS has_fix_version,
        coalesce(t.applied - t.rewritten > 0 AND t.lacking + t.diverged + t.rewritten + t.new_code = 0, false) AS lines_agree,
        coalesce(t.made_size >= 0.2 * t.applied_size AND t.applied_size >= 0.3 * t.relevant_size AND t.applied > 0, false) AS is_echoed,
        coalesce(u.until >= f.merged_at - $grace, false) AS has_unread_history
    FROM fixes f
    JOIN cases c ON c.merge_sha = f.merge_sha
    LEFT JOIN tallies t ON t.merge_sha = c.merge_sha AND t.branch = c.branch
    LEFT JOIN recorded r ON r.merge_sha = c.merge_sha AND r.branch = c.branch
    LEFT JOIN reverted v ON v.merge_sha = c.merge_sha AND v.branch = c.branch
    LEFT JOIN fix_versions x ON x.merge_sha = c.merge_sha AND x.branch = c.branch
    LEFT JOIN unread u ON u.branch = c.branch
),
reasoned AS (
    SELECT *,
        CASE
            WHEN revert_sha IS NOT NULL AND NOT lines_agree AND (is_ancestor OR is_stated OR has_patch_id) THEN 'backport_reverted'
            WHEN undone_by IS NOT NULL AND applied = 0 AND (is_ancestor OR is_stated OR was_applied) THEN 'backport_reverted'
            WHEN is_ancestor AND dropped > 0 THEN CASE WHEN undone_by IS NULL THEN 'merge_dropped' ELSE 'backport_reverted' END
            WHEN is_ancestor THEN 'in_ancestry'

            WHEN is_stated AND says_partial AND NOT lines_agree THEN 'partial'
            WHEN is_stated AND NOT is_whole AND (lacking + diverged + new_code + unreadable > 0 OR hunks = 0) THEN 'partial'
            WHEN is_stated AND NOT record_has_code AND lacking > 0 THEN 'partial'
            WHEN is_identical AND untouched = 0 AND (applied > 0 OR lacking = 0) THEN CASE WHEN is_stated THEN 'backported' ELSE 'same_patch' END
            WHEN (is_stated OR is_echoed OR has_patch_id) AND applied > 0 AND untouched > 0 THEN 'partial'
            WHEN is_stated AND is_identical AND applied = 0 AND lacking > 0 THEN 'backport_reverted'
            -- The number in a title may be an issue that both changes mention.
            WHEN is_stated AND NOT shares_files AND applied = 0 AND lacking_exactly > 0
                THEN CASE WHEN is_explicit THEN 'record_conflicts' ELSE 'fix_absent' END
            WHEN is_stated AND applied = 0 AND lacking > 0 THEN 'backport_rewritten'
            WHEN is_stated THEN 'backported'

            WHEN diff_read <> 'hunks' THEN 'diff_unread'
            WHEN hunks = 0 THEN 'no_edits'
            WHEN $depth = 'symbol' THEN CASE WHEN symbols_found > 0 OR new_code = hunks THEN 'symbol_present' ELSE 'code_absent' END
            WHEN has_patch_id AND is_whole AND lacking = 0 THEN 'same_patch'
            WHEN is_echoed AND unreadable = 0 AND applied_size >= lacking_size + diverged_size THEN 'same_edit'
            WHEN is_echoed AND lacking > 0 THEN 'partial'
            -- A subject is no proof alone, but is where the old lines are gone too.
            WHEN has_subject AND record_has_code AND lacking + unreadable + new_code = 0 AND applied + diverged > 0 THEN 'same_subject'
            WHEN lacking > 0 THEN 'fix_absent'
            WHEN unreadable > 0 THEN 'file_unreadable'
            WHEN diverged > 0 AND has_unread_history THEN 'diff_unread'
            WHEN diverged > 0 THEN 'code_diverged'
            WHEN new_code > 0 THEN 'fix_absent'
            WHEN introduced_by IS NOT NULL THEN 'introduced_later'
            WHEN applied > 0 AND applied_size >= 0.5 * size THEN 'patch_present'
            ELSE 'code_absent'
        END AS reason
    FROM evidence
),
-- A fix version vouches for a branch where the lines cannot tell. It is often set before the
-- backport is made, so where the old lines stand it conflicts with them.
vouched AS (
    SELECT * EXCLUDE (reason),
        CASE
            WHEN NOT has_fix_version THEN reason
            WHEN reason = 'fix_absent' THEN 'record_conflicts'
            WHEN reason IN ('diff_unread', 'file_unreadable', 'code_diverged', 'code_absent', 'patch_present') THEN 'fix_version'
            ELSE reason
        END AS reason
    FROM reasoned
),
judged AS (
    SELECT *,
        CASE
            WHEN reason IN ('in_ancestry', 'backported', 'backport_rewritten', 'same_patch', 'same_edit', 'same_subject', 'fix_version') THEN 'covered'
            WHEN reason IN ('code_absent', 'introduced_later', 'patch_present', 'no_edits') THEN 'not_affected'
            WHEN reason IN ('diff_unread', 'file_unreadable', 'record_conflicts') THEN 'unknown'
            ELSE 'gap'
        END AS verdict
    FROM vouched
)
SELECT
    j.merge_sha, j.branch, j.is_ancestor, j.hunks, j.applied, j.lacking, j.written_by, p.number AS open_pr,
    CASE WHEN p.branch IS NOT NULL THEN 'pending' ELSE j.verdict END AS verdict,
    CASE WHEN p.branch IS NOT NULL THEN 'backport_open' ELSE j.reason END AS reason,
    CASE
        WHEN p.branch IS NOT NULL OR j.reason IN ('in_ancestry', 'backported', 'same_patch', 'no_edits') THEN true
        WHEN j.reason IN ('fix_absent', 'patch_present', 'partial', 'merge_dropped') THEN coalesce(j.is_exact, false)
        ELSE j.reason = 'backport_reverted' AND j.revert_sha IS NOT NULL
    END AS exact,
    CASE
        WHEN p.branch IS NOT NULL OR j.reason IN ('in_ancestry', 'backported', 'same_patch', 'diff_unread', 'fix_version') THEN 'record'
        WHEN $depth = 'history' AND j.reason IN ('fix_absent', 'patch_present', 'merge_dropped', 'no_edits') THEN 'exact'
        ELSE $depth
    END AS depth,
    CASE
        WHEN j.reason IN ('backported', 'backport_rewritten', 'same_patch', 'same_subject', 'record_conflicts') THEN j.recorded_sha
        WHEN j.reason IN ('partial', 'backport_reverted') AND (j.is_stated OR j.has_patch_id) THEN j.recorded_sha
        WHEN j.reason IN ('same_edit', 'partial', 'backport_reverted') THEN j.likest_sha
    END AS backport_sha,
    CASE WHEN j.reason = 'backport_reverted' THEN coalesce(j.revert_sha, j.undone_by) END AS revert_sha,
    CASE WHEN j.reason = 'introduced_later' THEN j.introduced_by END AS introduced_by,
    CASE WHEN j.reason = 'partial' AND NOT j.is_whole THEN j.missing_commits END AS missing_commits
FROM open_backports p
RIGHT JOIN judged j ON p.merge_sha = j.merge_sha AND p.branch = j.branch AND j.verdict IN ('gap', 'unknown');
