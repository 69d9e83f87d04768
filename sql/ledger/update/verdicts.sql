-- The second step of an update: makes the rows of `verdicts` for a batch of changes. Only the dirty pairs are judged.
--
-- needs: ledger_range, policies, signals, offers, new_judgements, clean_rows, pair_stamps, hunk_findings, dismissed_verdicts
-- needs: report, pair_reads, exact_copies, chosen_changes, $has_mirror
-- gives: wanted_pairs (one row for each change and branch that the ledger answers for)
-- gives: judgements (one row for each of those, and each pair that supports one)
-- gives: likelihoods (one row for each change, as the first step scored it)
-- gives: listed_rows (the same, with their tiers)
-- gives: result (the rows of `verdicts`, with the `file` that each goes to)

-- include: ledger/policies.sql
-- include: ledger/update/range.sql
-- include: backports/branch_names.sql
-- include: backports/signals.sql
-- include: backports/hints.sql
-- include: backports/offers.sql

-- A change that was made on a branch is for the others only if it is offered to them. While it is new, people ask anyway,
-- unless it only copies a change of the trunk.
CREATE TEMP TABLE wanted_pairs AS
SELECT s.merge_sha, b.branch
FROM (SELECT branch, policy, is_trunk FROM policies WHERE NOT is_upstream) b
JOIN (
    SELECT s.merge_sha, s.source_branch
    FROM ledger_range r CROSS JOIN policies source JOIN signals s ON s.source_branch = source.branch
    LEFT ANTI JOIN exact_copies c ON c.sha = s.merge_sha
    WHERE s.merged_at >= CASE WHEN source.is_trunk THEN r.fully_judged_since ELSE r.always_tried_since END
) s ON CASE WHEN b.branch = s.source_branch THEN NOT b.is_trunk ELSE b.policy <> 'eol' END
UNION
SELECT o.merge_sha, o.branch FROM ledger_range r CROSS JOIN policies b JOIN offers o ON o.branch = b.branch
WHERE o.is_followed OR o.merged_at >= CASE WHEN o.is_after_fork THEN r.since ELSE b.judged_since END;

-- include: backports/supporting_pairs.sql (all_pairs = ledger_pairs)
-- include: ledger/update/dirty_pairs.sql
-- include: backports/judgements.sql (judgements = new_judgements)
-- include: backports/hunk_findings.sql

CREATE TEMP TABLE judgements AS
SELECT * FROM new_judgements
UNION ALL
SELECT
    merge_sha, branch, verdict, reason, rule, exact, depth, hunks, hunks_applied, hunks_lacking, hunks_lacking_exactly,
    is_ancestor, backport_sha, open_pr, revert_sha, replaced_by, introduced_by, old_lines_written_by, cause_sha, cause_basis,
    has_named_cause, commits, missing_commits, is_rest_a_fix, has_security_commits, open_security_commits, is_taken_back,
    stated_trunk_revert_sha
FROM clean_rows;

CREATE TEMP TABLE likelihoods AS SELECT merge_sha, likelihood, likelihood_why, is_likely FROM chosen_changes;

-- include: ledger/update/reads.sql
-- include: backports/tiers.sql
-- include: backports/scopes.sql
-- include: backports/dismissals.sql (rows = scoped_verdicts, to = dismissed_verdicts)

CREATE TEMP TABLE listed_rows AS
SELECT *, wants_pick AND NOT was_tried AS tries_pick, true AS traces_conflicts
FROM (
    SELECT
        v.*, coalesce(c.is_tried, false) AS was_tried,
        v.tier = 'wanted' OR v.merged_at >= r.always_tried_since OR (v.tier = 'unmarked' AND v.merged_at >= r.reported_since)
            AS wants_pick
    FROM ledger_range r
    CROSS JOIN (clean_rows c RIGHT JOIN dismissed_verdicts v ON c.merge_sha = v.merge_sha AND c.branch = v.branch)
);

-- include: backports/report.sql

SELECT
    r.* REPLACE (
        CASE WHEN v.wants_pick AND v.was_tried THEN c.applies ELSE r.applies END AS applies,
        CASE WHEN v.wants_pick AND v.was_tried THEN c.conflicts ELSE r.conflicts END AS conflicts,
        CASE WHEN v.wants_pick AND v.was_tried THEN c.needs ELSE r.needs END AS needs
    ),
    -- A file for each year, so that most updates write only the newest.
    to_char(r.merged_at, '%Y') AS file, coalesce(c.evidence, f.evidence) AS evidence,
    v.rule, v.scope, v.scope_with_source, v.is_followed, v.is_after_fork, v.ordinal, v.source_age, v.twin_sha, v.declined,
    v.hunks_lacking_exactly, v.is_ancestor, v.open_pr, v.old_lines_written_by, v.is_rest_a_fix, v.has_security_commits,
    v.open_security_commits, v.is_taken_back, v.stated_trunk_revert_sha, v.has_named_cause,
    v.wants_pick AND (v.was_tried OR $has_mirror) AS is_tried,
    coalesce(c.reads_source, w.reads_source) AS reads_source,
    coalesce(c.reads_whole_branch, w.reads_whole_branch) AS reads_whole_branch,
    coalesce(c.stamp, stamp(
        p.own_stamp, CASE WHEN w.reads_source THEN p.source_stamp END, CASE WHEN w.reads_whole_branch THEN p.tip_stamp END
    )) AS stamp
FROM report r
JOIN listed_rows v ON v.merge_sha = r.merge_sha AND v.branch = r.branch
JOIN pair_stamps p ON p.merge_sha = r.merge_sha AND p.branch = r.branch
LEFT JOIN clean_rows c ON c.merge_sha = r.merge_sha AND c.branch = r.branch
LEFT JOIN hunk_findings f ON f.merge_sha = r.merge_sha AND f.branch = r.branch
LEFT JOIN pair_reads w ON w.merge_sha = r.merge_sha AND w.branch = r.branch;
