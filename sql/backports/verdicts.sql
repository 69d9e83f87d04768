-- Decides the verdict of each fix on each branch. The first rule that holds wins, and then a tracker's fix version or
-- an open backport may override it. `evidence.sql` says what each column means, and README.md walks through a case.
--
-- needs: evidence, open_backports, $depth
-- gives: verdict_rules (one row for each rule, with its reason and verdict)
-- gives: pair_verdicts (one row for each fix and branch, with the rule that decided it)

-- A change with no record counts as a backport if it made this share of what is applied. A backport may be split into
-- several changes, so the share is low.
SET closest_change_share = 0.2;

-- And this share of the fix must be applied, not counting hunks that have no place on the branch. Less may be a
-- common edit that the branch made for its own reasons.
SET min_applied_share = 0.3;

-- With no backport to name, a branch has the patch if this share of the fix is applied. Below it, most of the code
-- that the fix edits is not on the branch.
SET patch_present_share = 0.5;

-- In the order in which the rules are tried.
CREATE TEMP TABLE verdict_rules AS
SELECT * FROM (VALUES
    ('replacement_present',      'fix_replaced',       'not_affected'),
    ('revert_stated',            'backport_reverted',  'gap'),
    ('revert_in_history',        'backport_reverted',  'gap'),
    ('ancestor_dropped',         'merge_dropped',      'gap'),
    ('ancestor_reverted',        'backport_reverted',  'gap'),
    ('ancestor',                 'in_ancestry',        'covered'),
    ('record_says_partial',      'partial',            'gap'),
    ('record_lacks_commits',     'partial',            'gap'),
    ('record_lacks_code',        'partial',            'gap'),
    ('old_file_despite_record',  'backport_reverted',  'gap'),
    ('identical_with_record',    'backported',         'covered'),
    ('identical_patch',          'same_patch',         'covered'),
    ('hunk_half_made',           'partial',            'gap'),
    ('hunks_left_out',           'partial',            'gap'),
    ('identical_then_lost',      'backport_reverted',  'gap'),
    ('record_in_other_files',    'record_conflicts',   'unknown'),
    ('title_in_other_files',     'fix_absent',         'gap'),
    ('record_left_old_lines',    'record_conflicts',   'unknown'),
    ('record_without_hunks',     'backport_rewritten', 'covered'),
    ('record',                   'backported',         'covered'),
    ('fix_diff_unread',          'diff_unread',        'unknown'),
    ('empty_change',             'no_edits',           'not_affected'),
    ('symbol_found',             'symbol_present',     'gap'),
    ('symbol_not_found',         'code_absent',        'not_affected'),
    ('all_commits_copied',       'same_patch',         'covered'),
    ('similar_change',           'same_edit',          'covered'),
    ('similar_change_in_part',   'partial',            'gap'),
    ('subject_and_lines',        'same_subject',       'covered'),
    ('same_advisories',          'same_advisory',      'covered'),
    ('named_cause_absent',       'cause_absent',       'not_affected'),
    ('traced_cause_absent',      'introduced_later',   'not_affected'),
    ('old_lines_present',        'fix_absent',         'gap'),
    ('unreadable_file',          'file_unreadable',    'unknown'),
    ('branch_diff_unread',       'diff_unread',        'unknown'),
    ('lines_diverged',           'code_diverged',      'gap'),
    ('new_code_missing',         'fix_absent',         'gap'),
    ('dependency_up_to_date',    'version_present',    'not_affected'),
    ('code_newer_than_fork',     'introduced_later',   'not_affected'),
    ('new_lines_present',        'patch_present',      'not_affected'),
    ('no_matching_code',         'code_absent',        'not_affected'),
    ('fix_version_contradicted', 'record_conflicts',   'unknown'),
    ('fix_version_trusted',      'fix_version',        'covered'),
    ('open_pull_request',        'backport_open',      'pending'),
    ('bot_branch',               'backport_branch',    'pending')
) AS rules (rule, reason, verdict);

CREATE TEMP TABLE pair_verdicts AS
WITH
facts AS (
    SELECT *,
        -- New code counts as missing only on a branch that has a place for all the rest of the fix.
        CASE WHEN hunks_without_location = 0 THEN new_code ELSE 0 END AS missing_new_code,
        coalesce(untouched + CASE WHEN hunks_without_location = 0 THEN new_files ELSE 0 END, 0) AS left_out,
        -- The tip has the fix as it was written, wherever it has a place for it.
        coalesce(applied - rewritten > 0 AND lacking + diverged + rewritten + new_code = 0, false) AS tip_has_fix,
        -- A commit has the fix's patch id, and the tip does not contradict that. A later change may have moved a
        -- hunk's context, so old lines count only if they are exact or were put back.
        is_identical AND (hunks = 0 OR (
            (applied > 0 OR lacking = 0) AND (untouched + half_made = 0 OR (lacking_exactly = 0 AND NOT was_weakened))
                AND (new_files = 0 OR hunks_without_location > 0)
        )) AS is_intact_copy,
        coalesce(
            closest_size >= $closest_change_share * applied_size AND applied_size >= $min_applied_share * relevant_size
                AND applied > 0,
            false
        ) AS has_similar_change
    FROM evidence
),
first_rules AS (
    SELECT *,
        CASE
            WHEN replaced_by IS NOT NULL AND NOT is_ancestor AND (revert_sha IS NOT NULL OR NOT (is_stated OR has_patch_id))
                THEN 'replacement_present'

            -- Reverts and ancestry.
            WHEN revert_sha IS NOT NULL AND NOT tip_has_fix AND (is_ancestor OR is_stated OR has_patch_id)
                THEN 'revert_stated'
            WHEN reverted_by IS NOT NULL AND applied = 0 AND (is_ancestor OR is_stated OR was_applied)
                THEN 'revert_in_history'
            WHEN is_ancestor AND dropped > 0 AND reverted_by IS NULL THEN 'ancestor_dropped'
            WHEN is_ancestor AND dropped > 0 THEN 'ancestor_reverted'
            WHEN is_ancestor THEN 'ancestor'

            -- Records, checked against the lines.
            WHEN is_stated AND says_partial AND NOT tip_has_fix THEN 'record_says_partial'
            WHEN is_stated AND NOT is_whole AND (lacking + diverged + missing_new_code + unreadable > 0 OR hunks = 0)
                THEN 'record_lacks_commits'
            WHEN is_stated AND NOT record_has_code AND lacking > 0 THEN 'record_lacks_code'
            WHEN is_stated AND shares_files AND old_files = hunks THEN 'old_file_despite_record'
            WHEN is_intact_copy AND is_stated THEN 'identical_with_record'
            WHEN is_intact_copy THEN 'identical_patch'
            WHEN (is_stated OR has_patch_id OR closest_size > 0) AND half_made > 0 THEN 'hunk_half_made'
            WHEN (is_stated OR has_similar_change OR has_patch_id) AND applied > 0 AND left_out > 0 THEN 'hunks_left_out'
            WHEN is_stated AND is_identical AND applied = 0 AND lacking > 0 THEN 'identical_then_lost'
            WHEN is_stated AND NOT shares_files AND applied = 0 AND lacking_exactly + unreadable > 0 AND is_explicit
                THEN 'record_in_other_files'
            -- The number in a title may be an issue that both changes mention.
            WHEN is_stated AND NOT shares_files AND applied = 0 AND lacking_exactly > 0 THEN 'title_in_other_files'
            -- A backport that works another way still edits the place, and still deletes what the fix only deletes.
            WHEN is_stated AND applied = 0 AND replaced_by IS NULL AND (lacking_exactly = hunks OR undeleted > 0)
                THEN 'record_left_old_lines'
            WHEN is_stated AND applied = 0 AND lacking > 0 THEN 'record_without_hunks'
            WHEN is_stated THEN 'record'

            -- Nothing states a backport, so the lines decide.
            WHEN diff_read <> 'hunks' THEN 'fix_diff_unread'
            WHEN hunks = 0 THEN 'empty_change'
            WHEN $depth = 'symbol' AND (symbols_found > 0 OR missing_new_code = hunks) THEN 'symbol_found'
            WHEN $depth = 'symbol' THEN 'symbol_not_found'
            WHEN has_patch_id AND is_whole AND lacking = 0 THEN 'all_commits_copied'
            WHEN has_similar_change AND unreadable = 0 AND applied_size >= lacking_size + diverged_size
                THEN 'similar_change'
            WHEN has_similar_change AND lacking > 0 THEN 'similar_change_in_part'
            -- An equal subject proves nothing alone. It does if that very change took the old lines out.
            WHEN has_subject AND record_has_code AND lacking + unreadable + missing_new_code = 0
                AND (applied > 0 OR (diverged > 0 AND closest_sha = recorded_sha)) THEN 'subject_and_lines'
            WHEN advisory_sha IS NOT NULL AND lacking_exactly = 0 AND lacking + diverged > 0 THEN 'same_advisories'
            -- A name may be wrong, so it does not outweigh the old lines of a security fix.
            WHEN lacks_named_cause AND $depth = 'history' AND NOT (has_unread_history OR tip_has_fix)
                AND NOT (is_security AND lacking + unreadable > 0) THEN 'named_cause_absent'
            WHEN absent_traced_cause IS NOT NULL AND NOT has_unread_history THEN 'traced_cause_absent'
            WHEN lacking > 0 THEN 'old_lines_present'
            WHEN unreadable > 0 THEN 'unreadable_file'
            WHEN diverged > 0 AND has_unread_history THEN 'branch_diff_unread'
            WHEN diverged > 0 THEN 'lines_diverged'
            WHEN missing_new_code > 0 THEN 'new_code_missing'
            WHEN up_to_date > 0 THEN 'dependency_up_to_date'
            WHEN introduced_by IS NOT NULL THEN 'code_newer_than_fork'
            WHEN applied > 0 AND applied_size >= $patch_present_share * size THEN 'new_lines_present'
            ELSE 'no_matching_code'
        END AS first_rule
    FROM facts
),
-- A fix version is trusted where the lines cannot tell. It is often set before the backport is made, so it does not
-- outweigh old lines that are still there.
with_fix_version AS (
    SELECT f.*,
        CASE
            WHEN f.has_fix_version AND r.reason = 'fix_absent' THEN 'fix_version_contradicted'
            WHEN f.has_fix_version
                AND r.reason IN ('diff_unread', 'file_unreadable', 'code_diverged', 'code_absent', 'patch_present')
                THEN 'fix_version_trusted'
            ELSE f.first_rule
        END AS merged_rule
    FROM verdict_rules r RIGHT JOIN first_rules f ON r.rule = f.first_rule
),
-- `merged_rule` and `merged_reason` describe what is merged on the branch. An open backport changes the verdict, but
-- the row still names the partial backport or the revert that it is to repair.
with_open_backport AS (
    SELECT f.*, r.reason AS merged_reason, p.number AS open_pr,
        CASE f.merged_rule
            WHEN 'named_cause_absent' THEN f.named_cause
            WHEN 'traced_cause_absent' THEN f.absent_traced_cause
            WHEN 'code_newer_than_fork' THEN f.introduced_by
        END AS absent_cause,
        CASE
            WHEN p.number IS NOT NULL THEN 'open_pull_request'
            WHEN p.branch IS NOT NULL THEN 'bot_branch'
            ELSE f.merged_rule
        END AS rule
    FROM open_backports p
    RIGHT JOIN (verdict_rules r RIGHT JOIN with_fix_version f ON r.rule = f.merged_rule)
        ON p.merge_sha = f.merge_sha AND p.branch = f.branch AND r.verdict IN ('gap', 'unknown')
)
SELECT
    f.merge_sha, f.branch, f.is_ancestor, f.hunks, f.applied, f.lacking, f.lacking_exactly, f.old_lines_written_by,
    f.open_pr, f.rule,
    -- A rule that `verdict_rules` lacks keeps its row, fails the gate, and shows its own name as the reason.
    coalesce(r.verdict, 'unknown') AS verdict,
    coalesce(r.reason, f.rule) AS reason,
    CASE
        WHEN r.reason IN ('backport_open', 'in_ancestry', 'backported', 'same_patch', 'no_edits') THEN true
        WHEN r.reason IN ('fix_absent', 'patch_present', 'partial', 'merge_dropped') THEN coalesce(f.is_exact, false)
        WHEN r.reason = 'backport_reverted' THEN f.revert_sha IS NOT NULL
        ELSE false
    END AS exact,
    -- How far the comparison had to go.
    CASE
        WHEN r.reason IN (
            'backport_open', 'backport_branch', 'in_ancestry', 'backported', 'same_patch', 'diff_unread', 'fix_version'
        ) THEN 'record'
        WHEN $depth = 'history' AND r.reason IN ('fix_absent', 'patch_present', 'merge_dropped', 'no_edits') THEN 'exact'
        ELSE $depth
    END AS depth,
    CASE
        WHEN f.merged_reason IN ('backported', 'backport_rewritten', 'same_patch', 'same_subject', 'record_conflicts')
            THEN f.recorded_sha
        WHEN f.merged_reason IN ('partial', 'backport_reverted') AND (f.is_stated OR f.has_patch_id) THEN f.recorded_sha
        WHEN f.merged_reason IN ('same_edit', 'partial', 'backport_reverted') THEN f.closest_sha
        WHEN f.merged_reason = 'same_advisory' THEN f.advisory_sha
    END AS backport_sha,
    CASE WHEN f.merged_reason = 'backport_reverted' THEN coalesce(f.revert_sha, f.reverted_by) END AS revert_sha,
    CASE WHEN f.merged_reason = 'fix_replaced' THEN f.replaced_by END AS replaced_by,
    f.absent_cause AS introduced_by, coalesce(f.absent_cause, f.named_cause) AS cause_sha, f.has_named_cause,
    CASE WHEN f.merged_reason = 'introduced_later' THEN 'lines' ELSE f.named_in END AS cause_basis,
    CASE WHEN f.merged_reason = 'partial' AND NOT f.is_whole THEN f.missing_commits END AS missing_commits
FROM verdict_rules r RIGHT JOIN with_open_backport f ON r.rule = f.rule;
