-- Adds up the findings of each fix on each branch, by number and by size, and picks the change of the branch that is
-- closest to the fix. `evidence.sql` says what each column means.
--
-- needs: edits, findings, stray_edits, edit_matches, $intact_context, $copied_share, $min_match_share
-- gives: finding_counts (one row for each branch and each fix that has edits)

-- A backport that lacks a new declaration of at most this many phrases has left it out. A larger one may be a helper
-- that the backport did without.
SET small_declaration_size = 12;

-- A fix follows up a branch's change only if this share of it repairs what that change wrote. Any large change
-- touches a line or two of some backport.
SET followed_share = 0.3;

CREATE TEMP TABLE finding_counts AS
WITH
counted AS (
    SELECT f.* REPLACE (
        CASE WHEN s.edit IS NULL OR f.finding IN ('applied', 'rewritten') THEN f.finding ELSE 'no_code' END AS finding
    )
    FROM stray_edits s RIGHT JOIN findings f ON f.edit = s.edit AND f.branch = s.branch
),
counts AS (
    SELECT
        merge_sha, branch, count(*) AS hunks, sum(size) AS size,
        count(*) FILTER (WHERE finding IN ('applied', 'rewritten')) AS applied,
        count(*) FILTER (WHERE finding = 'rewritten') AS rewritten,
        count(*) FILTER (WHERE finding = 'lacking') AS lacking,
        count(*) FILTER (WHERE finding = 'lacking' AND exact) AS lacking_exactly,
        -- All the old code of the hunk is in its place, though the lines around it may differ.
        count(*) FILTER (WHERE (finding = 'lacking' AND exact) OR (
            (finding = 'lacking' OR (finding = 'new_code' AND size <= $small_declaration_size)) AND is_in_own_file
            AND state = 'absent' AND context >= $intact_context AND coalesce(removed, 1) = 1 AND coalesce(added, 0) = 0
        )) AS untouched,
        count(*) FILTER (WHERE finding IN ('lacking', 'new_code') AND exact AND is_kept_on_source) AS dropped,
        count(*) FILTER (WHERE finding = 'lacking' AND is_half_made) AS half_made,
        count(*) FILTER (WHERE finding = 'lacking' AND context >= $intact_context AND removed = 1 AND added IS NULL)
            AS undeleted,
        count(*) FILTER (WHERE finding = 'lacking' AND has_no_diff) AS old_files,
        count(*) FILTER (WHERE finding = 'applied' AND is_dependency) AS up_to_date,
        count(*) FILTER (WHERE finding = 'new_code' AND status = 'added') AS new_files,
        count(*) FILTER (WHERE finding = 'diverged') AS diverged,
        count(*) FILTER (WHERE finding = 'new_code') AS new_code,
        count(*) FILTER (WHERE finding IN ('no_code', 'newer_code')) AS hunks_without_location,
        count(*) FILTER (WHERE finding = 'unreadable') AS unreadable,
        count(*) FILTER (WHERE is_defined) AS symbols_found,
        bool_and(exact) AS is_exact,
        sum(CASE WHEN finding IN ('applied', 'rewritten') THEN size ELSE 0 END) AS applied_size,
        sum(CASE WHEN finding = 'lacking' THEN size ELSE 0 END) AS lacking_size,
        sum(CASE WHEN finding = 'diverged' THEN size ELSE 0 END) AS diverged_size,
        sum(CASE WHEN finding <> 'no_code' THEN size ELSE 0 END) AS relevant_size,
        max(reverted_by) FILTER (WHERE finding = 'lacking' AND is_reverted AND NOT is_reworked_on_both) AS reverted_by,
        bool_or(finding = 'lacking' AND is_reverted AND share_applied >= $copied_share) AS was_applied,
        coalesce(bool_or(finding = 'lacking' AND share_reverted >= $min_match_share), false) AS was_weakened,
        CASE WHEN sum(size) FILTER (WHERE finding = 'lacking' AND old_lines_written_by IS NOT NULL)
            >= $followed_share * sum(size)
            THEN first_value(old_lines_written_by ORDER BY size DESC, edit)
                FILTER (WHERE finding = 'lacking' AND old_lines_written_by IS NOT NULL)
        END AS old_lines_written_by,
        first_value(introduced_by ORDER BY size DESC, edit) FILTER (WHERE finding = 'newer_code') AS introduced_by
    FROM counted GROUP BY merge_sha, branch
),
matching_changes AS (
    -- Rounded, so that the order of the sum does not break a tie.
    SELECT m.merge_sha, m.branch, m.change_sha, m.ordinal, round(sum(m.share_applied * e.size)) AS matched_size
    FROM edits e JOIN edit_matches m ON m.edit = e.edit
    WHERE m.share_applied >= $min_match_share
    GROUP BY m.merge_sha, m.branch, m.change_sha, m.ordinal
),
closest_changes AS (
    SELECT
        merge_sha, branch, max(matched_size) AS matched_size,
        first_value(change_sha ORDER BY matched_size DESC, ordinal DESC) AS change_sha
    FROM matching_changes GROUP BY merge_sha, branch
)
SELECT c.*, m.change_sha AS closest_sha, coalesce(m.matched_size, 0) AS closest_size
FROM closest_changes m RIGHT JOIN counts c ON c.merge_sha = m.merge_sha AND c.branch = m.branch;
