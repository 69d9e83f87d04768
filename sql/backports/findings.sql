-- Says what became of each edit on each branch, from the lines at the tip and from the branch's history.
--
--   applied     the new lines are there, or a dependency is at the new version or a later one
--   rewritten   the branch made the edit, and has since moved or rewritten those lines
--   lacking     the old lines are there, or some of them are, or a dependency is at an earlier version
--   diverged    the place is there, with neither the old lines nor the new ones
--   new_code    the edit adds a file or a top-level declaration, which the branch does not have
--   newer_code  the edit repairs lines that the trunk wrote after the fork
--   no_code     the branch has no such place
--   unreadable  the file cannot be compared
--
-- needs: fixes, edits, tip_presence, symbol_presence, source_presence, edit_matches, confirmed_edits, origins
-- needs: dependency_findings, half_made_edits, $idle, $copied_share, $reverted_share
-- gives: findings (one row for each edit and branch)

-- A change that comes after the fix and applies this share of an edit is a port of it. Its date speaks for it, so
-- it needs less than a copy.
SET ported_share = 0.5;

-- The members of a class may be in any order. One that a port added elsewhere must be nearly whole.
SET moved_member_share = 0.8;

-- A fix is the follow-up of a recent change if it removes what that change wrote: at least this many phrases, and
-- this share of the edit. Both are needed, so that neither a tiny edit nor a large one matches by chance.
SET follow_up_phrases = 3;
SET follow_up_share = 0.25;

-- With this share of a hunk's context, the place is surely the hunk's own, so the lines there outweigh the history.
SET intact_context = 0.8;

-- In a file that lacks the hunk's function, less context than this is only the ends of some other function.
SET context_without_symbol = 0.7;

CREATE TEMP TABLE findings AS
WITH
without_text AS (SELECT * EXCLUDE (hunk), hunk IS NULL AS has_no_diff FROM edits),
dated_matches AS (
    SELECT
        m.*, m.share_applied >= $ported_share AND m.merged_at >= f.merged_at AS is_ported,
        m.old_phrases_written >= $follow_up_phrases AND m.old_phrases_written >= $follow_up_share * e.size
            AND m.merged_at >= f.merged_at - $idle AS is_followed_up
    FROM fixes f JOIN edits e ON e.merge_sha = f.merge_sha JOIN edit_matches m ON m.edit = e.edit
),
edit_history AS (
    SELECT
        edit, branch, max(share_applied) AS share_applied, max(share_reverted) AS share_reverted,
        bool_or(is_ported) AS is_ported,
        -- Any change that replaces the old lines removes them, so a copy must also add some of what the edit adds.
        bool_or(share_applied >= $copied_share AND NOT only_removes) AS is_copied,
        first_value(change_sha ORDER BY share_applied DESC, ordinal DESC) AS applied_by,
        first_value(change_sha ORDER BY share_reverted DESC, ordinal DESC) AS reverted_by,
        -- The last revert came after the last copy.
        max(ordinal) FILTER (WHERE share_reverted >= $reverted_share)
            > coalesce(max(ordinal) FILTER (WHERE share_applied >= $copied_share), -1) AS is_reverted,
        first_value(change_sha ORDER BY old_phrases_written DESC, ordinal DESC) FILTER (WHERE is_followed_up)
            AS old_lines_written_by
    FROM dated_matches
    GROUP BY edit, branch
)
SELECT
    t.*, e.size, e.status, t.path = e.path AS is_in_own_file,
    coalesce(s.is_kept_on_source, false) AS is_kept_on_source, d.is_defined,
    coalesce(s.is_reverted_on_source AND NOT s.is_kept_on_source, false) AS is_taken_back,
    coalesce(h.share_applied, 0) AS share_applied, h.share_reverted,
    h.applied_by, h.reverted_by, h.old_lines_written_by, o.introduced_by,
    coalesce(h.is_reverted, false) AS is_reverted,
    coalesce(NOT s.is_kept_on_source AND NOT t.exact, false) AS is_reworked_on_both,
    v.edit IS NOT NULL AS is_dependency, x.edit IS NOT NULL AND v.edit IS NULL AS is_half_made, e.has_no_diff,
    CASE
        WHEN v.edit IS NOT NULL THEN v.finding
        WHEN x.edit IS NOT NULL THEN 'lacking'
        WHEN t.state = 'present' THEN 'applied'
        WHEN t.state = 'unreadable' THEN 'unreadable'
        -- The branch once made the edit. If it reverted it later, that is excused only if the fix's own branch has
        -- lost the edit too.
        WHEN (
            c.edit IS NOT NULL
            OR (h.is_copied AND (t.state = 'missing' OR (t.state = 'diverged' AND t.context < $intact_context)))
            OR (e.adds_declaration AND t.removed IS NULL AND h.is_ported)
            OR (e.adds_member AND h.is_ported AND h.share_applied >= $moved_member_share)
        ) AND (
            NOT coalesce(h.is_reverted, false)
            OR (NOT s.is_kept_on_source AND (s.is_reverted_on_source OR NOT t.exact OR b.merge_sha IS NOT NULL))
        ) THEN 'rewritten'
        -- A release gathers the changelog's fragments, and deletes them.
        WHEN e.class = 'docs' AND e.status = 'added' AND t.state = 'missing' AND h.is_copied THEN 'rewritten'
        WHEN o.introduced_by IS NOT NULL THEN 'newer_code'
        -- Any branch has room for a new file or top-level declaration, so its absence does not show the bug.
        WHEN e.adds_declaration AND t.removed IS NULL AND t.state IN ('absent', 'diverged') THEN 'new_code'
        WHEN NOT t.symbol_found AND t.context < $context_without_symbol AND coalesce(t.removed, 0) = 0 THEN 'no_code'
        WHEN t.state = 'absent' THEN 'lacking'
        WHEN t.state = 'diverged' THEN 'diverged'
        WHEN e.status = 'added' THEN 'new_code'
        ELSE 'no_code'
    END AS finding
FROM edit_history h
RIGHT JOIN (without_text e JOIN tip_presence t ON t.edit = e.edit) ON h.edit = t.edit AND h.branch = t.branch
LEFT JOIN confirmed_edits c ON c.edit = t.edit AND c.branch = t.branch
LEFT JOIN source_presence s ON s.edit = t.edit AND s.branch = t.branch
LEFT JOIN symbol_presence d ON d.edit = t.edit AND d.branch = t.branch
LEFT JOIN dependency_findings v ON v.edit = t.edit AND v.branch = t.branch
LEFT JOIN half_made_edits x ON x.edit = t.edit AND x.branch = t.branch
LEFT JOIN (SELECT DISTINCT merge_sha FROM links WHERE kind = 'backport_of') b ON b.merge_sha = h.reverted_by
LEFT JOIN origins o ON o.edit = t.edit AND o.branch = t.branch;
