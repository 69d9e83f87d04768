-- Gathers all that is known of each fix on each branch in `pairs`, for `verdicts.sql` to decide on. The steps that
-- it includes also give that file's other input, `open_backports`.
-- A column that has no default below is null where the fix has no record on the branch, or no edits.
--
-- needs: fixes, candidates, branch_changes, backport_records, reverted_fixes, fix_versions, finding_counts
-- needs: commit_findings, replacements, branch_versions, cause_findings, $grace
-- gives: evidence (one row for each fix and branch)

-- include: backports/ancestry.sql
-- include: backports/records.sql
-- include: backports/reverts.sql
-- include: backports/fix_versions.sql
-- include: backports/open_backports.sql
-- include: backports/edits.sql
-- include: backports/presence.sql
-- include: backports/symbols.sql
-- include: backports/branch_history.sql
-- include: backports/confirmed_edits.sql
-- include: backports/source_presence.sql
-- include: backports/origins.sql
-- include: backports/dependencies.sql
-- include: backports/half_made_edits.sql
-- include: backports/findings.sql
-- include: backports/replacements.sql
-- include: backports/commit_findings.sql
-- include: backports/stray_edits.sql
-- include: backports/finding_counts.sql
-- include: backports/causes.sql

CREATE TEMP TABLE evidence AS
WITH
unread_history AS (
    SELECT c.branch, c.history_start, max(o.merged_at) AS until
    FROM (SELECT DISTINCT branch, history_start FROM candidates) c
    JOIN branch_changes o ON o.branch = c.branch AND o.ordinal > c.history_start
    WHERE o.diff_read <> 'hunks' GROUP BY c.branch, c.history_start
),
commit_counts AS (
    SELECT merge_sha, branch, count(*) FILTER (WHERE backport_sha IS NULL AND is_open AND NOT is_for_other_code)
        AS open_commits
    FROM commit_findings GROUP BY merge_sha, branch
),
-- The branch is at an earlier version again than this change of its own gave it.
undone_updates AS (
    SELECT DISTINCT merge_sha, branch, sha
    FROM (
        SELECT v.merge_sha, v.branch, v.name, v.version, o.merge_sha AS sha, unnest(dependency_updates(h.path, h.hunk)) AS u
        FROM (SELECT * FROM branch_versions WHERE is_security_update) v
        JOIN hunks h ON h.path = v.path JOIN branch_changes o ON o.merge_sha = h.merge_sha AND o.branch = v.branch
        WHERE o.ordinal > v.history_start
    )
    WHERE u['name'] = name AND compare_versions(version, u['new_version']) < 0
),
-- A branch on another release line of a dependency needs an update of its own for the same advisories.
same_advisories AS (
    SELECT f.merge_sha, o.branch, first_value(o.merge_sha ORDER BY o.ordinal) AS sha
    FROM (SELECT * FROM fixes WHERE NOT touches_source AND cardinality(advisories) > 0) f
    JOIN (
        SELECT o.branch, o.merge_sha, o.ordinal, o.files, advisory_ids(m.message) AS advisories
        FROM branch_changes o JOIN commits m ON m.merge_sha = o.merge_sha WHERE cardinality(advisory_ids(m.message)) > 0
    ) o ON array_has_all(o.advisories, f.advisories) AND array_has_any(o.files, f.files) AND o.merge_sha <> f.merge_sha
    JOIN candidates c ON c.merge_sha = f.merge_sha AND c.branch = o.branch AND o.ordinal > c.history_start
    LEFT ANTI JOIN undone_updates x ON x.merge_sha = f.merge_sha AND x.branch = o.branch AND x.sha = o.merge_sha
    GROUP BY f.merge_sha, o.branch
)
SELECT
    c.merge_sha, c.branch,
    c.is_ancestor,                                  -- the branch contains the fix's own commits
    f.is_security,
    f.diff_read,                                    -- 'hunks' if the fix's diff is in the lake
    -- The branch has a change that is recent enough to be a backport, and whose diff is not in the lake.
    coalesce(u.until >= f.merged_at - $grace, false) AS has_unread_history,

    -- What the records say.
    r.backport_sha AS recorded_sha,                 -- the change with the best record
    coalesce(r.is_stated, false) AS is_stated,      -- a message, a title, an author line or a tracker names the fix
    r.is_explicit,                                  -- and more does so than a number in a title
    r.says_partial,                                 -- a trailer says that the backport is partial
    coalesce(r.has_patch_id, false) AS has_patch_id, -- a commit has the patch id of the fix, or of one of its commits
    r.is_identical,                                 -- a commit has the patch id of the whole fix
    r.has_subject,                                  -- a commit has the fix's subject
    r.shares_files,                                 -- a recorded change edits one of the fix's files
    r.missing_commits,                              -- the fix's commits that no record names
    -- A record names the whole fix, or no commit is missing but those whose lines are there or whose code is not.
    coalesce(r.names_whole OR r.missing_commits IS NULL OR k.open_commits = 0, false) AS is_whole,
    -- A recorded change touches source, or the fix touches none either.
    coalesce(r.touches_source OR NOT f.touches_source, false) AS record_has_code,
    v.revert_sha,                                   -- the change that says it reverts the fix
    a.sha AS advisory_sha,                          -- for a fix with no source: a change that names the same advisories
    coalesce(x.is_done, false) AS has_fix_version,  -- a tracker says that the branch has the fix

    -- What the lines say: the number of deciding hunks, and of those with each finding.
    coalesce(t.hunks, 0) AS hunks,
    coalesce(t.applied, 0) AS applied,              -- the rewritten ones included
    coalesce(t.lacking, 0) AS lacking,
    t.rewritten, t.diverged, t.unreadable, t.new_code,
    t.new_files,                                    -- the new code that is a whole file
    t.hunks_without_location,                       -- `no_code` and `newer_code`
    t.lacking_exactly,                              -- the old lines are there, line for line
    t.untouched,                                    -- all the old code is there, though its context may differ
    t.half_made,                                    -- some of the hunk is made, and some of its old lines are there
    t.undeleted,                                    -- the hunk only deletes lines, and they are there
    t.old_files,                                    -- a mode, submodule or binary file is as it was before the fix
    t.up_to_date,                                   -- a dependency is at the fix's version or a later one
    t.dropped,                                      -- exactly lacking here, and still applied on the fix's own branch
    t.symbols_found,                                -- at depth `symbol`: the function or file is there
    t.is_exact,                                     -- every hunk was matched line for line
    -- The same, weighted by the phrases in each hunk.
    t.size, t.applied_size, t.lacking_size, t.diverged_size,
    t.relevant_size,                                -- all but `no_code`

    -- What the history says.
    t.closest_sha, t.closest_size,                  -- the branch's change that applies most of the fix, and how much
    t.reverted_by,                                  -- the branch's change that reverted a lacking hunk
    t.was_weakened,                                 -- a change on the branch took back some of a lacking hunk
    t.was_applied,                                  -- and the branch had copied such a hunk before
    p.replaced_by,                                  -- the later change that replaced the fix, which the branch has
    t.old_lines_written_by,                         -- the branch's recent change that wrote the lines to repair
    t.introduced_by,                                -- the trunk's change that wrote them, after the fork

    -- What is known of the cause.
    y.named_cause,                                  -- a change that the fix names: one that the branch has, if any
    y.named_in,                                     -- `trailer` or `text`
    coalesce(y.has_named_cause, false) AS has_named_cause,
    coalesce(y.lacks_named_cause, false) AS lacks_named_cause, -- it names all its causes, and the branch has none
    y.absent_traced_cause                           -- the change that wrote most of its lines, if the branch lacks most
FROM fixes f
JOIN candidates c ON c.merge_sha = f.merge_sha
LEFT JOIN finding_counts t ON t.merge_sha = c.merge_sha AND t.branch = c.branch
LEFT JOIN backport_records r ON r.merge_sha = c.merge_sha AND r.branch = c.branch
LEFT JOIN reverted_fixes v ON v.merge_sha = c.merge_sha AND v.branch = c.branch
LEFT JOIN fix_versions x ON x.merge_sha = c.merge_sha AND x.branch = c.branch
LEFT JOIN commit_counts k ON k.merge_sha = c.merge_sha AND k.branch = c.branch
LEFT JOIN replacements p ON p.merge_sha = c.merge_sha AND p.branch = c.branch
LEFT JOIN same_advisories a ON a.merge_sha = c.merge_sha AND a.branch = c.branch
LEFT JOIN cause_findings y ON y.merge_sha = c.merge_sha AND y.branch = c.branch
LEFT JOIN unread_history u ON u.branch = c.branch AND u.history_start = c.history_start;
