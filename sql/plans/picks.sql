-- Tries the picks in sequence, and says what became of each change.
--
-- needs: planned_fixes, pick_candidates, plan_changes, reported_branches
-- needs: $most_needed, $has_mirror, $is_narrowed, $no_texts
-- gives: picks (one row for each fix and each prerequisite that is picked; `plan_picks` describes the columns)
-- gives: mentioned_changes (one row for each change that the plan names)

-- include: plans/candidates.sql
-- include: shared/change_names.sql (changes = mentioned_changes, to = plan_changes)

CREATE TEMP TABLE refuse_no_clone WITH (role = 'refusal') AS
SELECT
    CASE
        WHEN $is_narrowed THEN 'a plan tries its picks in the clone, which needs a grant of every branch'
        ELSE 'a plan tries its picks in the clone, and that is not on this machine, or no longer where it was ingested; '
            || 'run `prlake backport-plan` in a clone'
    END AS message,
    'bad_request' AS code
WHERE NOT $has_mirror;

CREATE TEMP TABLE tried_picks AS
SELECT b.branch, plan_picks(b.tip_sha, c.changes, $most_needed) AS picks
FROM reported_branches b CROSS JOIN (
    SELECT array_agg(named_struct(
        'merge_sha', merge_sha, 'branch', branch, 'is_fix', is_fix, 'commits', commits, 'is_whole_merge', is_whole_merge,
        'inner_merges', inner_merges, 'files', files, 'lines', lines, 'follows', follows
    ) ORDER BY ordinal) AS changes
    FROM pick_candidates
) c
WHERE c.changes IS NOT NULL;

CREATE TEMP TABLE refuse_lost_tip WITH (role = 'refusal') AS
SELECT concat('the clone no longer has the tip of ', branch, '; run `prlake ingest`') AS message, 'not_found' AS code
FROM tried_picks WHERE $has_mirror AND picks IS NULL;

CREATE TEMP TABLE picks AS
SELECT
    p['merge_sha'] AS merge_sha, p['position'] AS position, p['status'] AS status, p['commits'] AS commits,
    p['squashes'] AS squashes, p['follows_folders'] AS follows_folders, p['conflicts'] AS conflicts,
    p['needs'] AS needs, p['blocked_by'] AS blocked_by
FROM (SELECT unnest(picks) AS p FROM tried_picks)
UNION ALL
SELECT arrow_cast(merge_sha, 'Utf8'), NULL, 'already_applied', $no_texts AS commits, NULL AS squashes, false,
    $no_texts AS conflicts, $no_texts AS needs, NULL AS blocked_by
FROM planned_fixes WHERE is_covered;

-- A fix that names a picked change as the cause of its bug.
CREATE TEMP TABLE later_fixes AS
SELECT DISTINCT l.merge_sha, l.target_merge_sha AS cause_sha, l.kind = 'reverts' AS is_revert
FROM picks p JOIN links l ON l.target_merge_sha = p.merge_sha AND l.kind IN ('fixes', 'follows_up', 'reverts')
JOIN pick_candidates c ON c.merge_sha = p.merge_sha AND c.branch = l.branch
LEFT ANTI JOIN picks x ON x.merge_sha = l.merge_sha
WHERE p.position IS NOT NULL;

CREATE TEMP TABLE mentioned_changes AS
SELECT merge_sha FROM picks
UNION SELECT unnest(needs) FROM picks
UNION SELECT merge_sha FROM later_fixes
UNION SELECT backport_sha FROM planned_fixes;

CREATE TEMP TABLE notes_later_fixes WITH (role = 'notes') AS
SELECT concat(
    f.name, ' "', f.title, '" ', CASE WHEN l.is_revert THEN 'reverts ' ELSE 'repairs or follows up ' END, c.name,
    ', and is not in the plan.') AS note
FROM later_fixes l JOIN plan_changes f ON f.merge_sha = l.merge_sha JOIN plan_changes c ON c.merge_sha = l.cause_sha
ORDER BY f.ordinal, c.ordinal;
