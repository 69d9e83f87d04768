//! The table of stored reports.

use prlake_text::record;

use super::{Day, Timestamp};

record! {
    /// The verdict on one commit of a change that has several.
    pub(super) struct CommitVerdict {
        pub sha: String,
        pub subject: String,
        pub verdict: String,
        pub reason: String,
        pub backport_sha: Option<String>,
        pub first_tag: Option<String>,
    }
}

table! {
    /// A fix and a branch, in the report stored on one day. Without `day`, these are also the
    /// columns that the `backport_gaps` op returns.
    StoredGap in "backport_gaps" by Repo {
        /// The day on which the report was stored, in UTC.
        day: Day,
        /// The fix's pull request.
        pr_number: Option<i64>,
        /// The fix.
        merge_sha: String,
        /// The branch that was checked for it.
        branch: String,
        /// `covered`, `pending`, `gap`, `not_affected` or `unknown`.
        verdict: String,
        /// The rule that gave the verdict.
        reason: String,
        /// Whether ancestry, a record or a line-for-line match decided, with no estimate.
        exact: bool,
        /// The deepest check that the verdict rests on: `record`, `symbol`, `exact` or `history`.
        depth: String,
        /// The fix's title.
        title: String,
        /// The fix's author.
        author: String,
        /// When the fix was merged.
        merged_at: Timestamp,
        /// The branch that the fix was made on.
        source_branch: String,
        /// `wanted` (the gate checks it), `unmarked` (it looks like a fix) or `other`.
        tier: String,
        /// Why the row is in scope: `security`, `marked`, `on_older_branch`, `follow_up`,
        /// `branch_only`, `partly_backported`, `fix_title`, `fix_fragment`, `fix_text`, `likely` or `change`.
        why: String,
        /// What makes the change look like a fix, whatever else puts it in scope: `fix_title`,
        /// `fix_fragment` or `fix_text`.
        fix_signal: Option<String>,
        /// Whether the fix is about security.
        is_security: bool,
        /// Whether the fix changes a source file.
        touches_source: bool,
        /// The branch's policy: `active`, `security` or `eol`.
        policy: String,
        /// The change that brought the fix to the branch.
        backport_sha: Option<String>,
        /// That change's pull request, or the open one of a `pending` row.
        backport_pr: Option<i64>,
        /// The change that reverted the fix on the branch.
        revert_sha: Option<String>,
        /// The change on the trunk that wrote the code that the fix repairs, if the branch lacks it.
        introduced_by: Option<String>,
        /// The change on the branch that this fix repairs or follows up.
        follows_sha: Option<String>,
        /// The change that has since reverted the fix on the trunk.
        trunk_revert_sha: Option<String>,
        /// The branch's first final release that has the fix. Null for a `covered` row means not released.
        first_tag: Option<String>,
        /// How many hunks decided the verdict.
        hunks: i64,
        /// How many of them are applied on the branch.
        hunks_applied: i64,
        /// How many of them are not, though their code is there.
        hunks_lacking: i64,
        /// The fix's commits that a partial backport left out.
        missing_commits: Vec<String>,
        /// The command that closes a gap, to be run on the branch.
        cherry_pick: Option<String>,
        /// Whether that command would be `clean` or `conflict`. Null if it was not tried: with no
        /// mirror, for a dismissed or partial row, and outside the `wanted` tier in scope `all`.
        applies: Option<String>,
        /// The files that would conflict.
        conflicts: Vec<String>,
        /// The earlier changes whose edits to those files have to go first, in order. Empty in
        /// scope `all`, and where no six of the last 60 changes to a file are enough.
        needs: Vec<String>,
        /// The reason given for not backporting the fix, if it is dismissed.
        dismissed: Option<String>,
    }
    and {
        /// The first of the changes that share the fix's pull request. Rows with the same one are one fix.
        fix_sha: String,
        /// The ids of the security advisories that the fix or its backports name.
        advisories: Vec<String>,
        /// The pull request of the change that the fix repairs or follows up.
        follows_pr: Option<i64>,
        /// The title of that change.
        follows_title: Option<String>,
        /// The later change that replaced the fix, if the branch has that one.
        replaced_by: Option<String>,
        /// The branch's first pre-release that has the fix, if one came before `first_tag`.
        first_prerelease: Option<String>,
        /// For a change of several commits, each one's `sha`, `subject`, `verdict`, `reason`, `backport_sha` and
        /// `first_tag`, oldest first. Commits that decide nothing, such as those of tests, are left out.
        commits: Vec<CommitVerdict>,
        /// The change that brought the bug, if the fix names one or the branch is cleared by it.
        cause_sha: Option<String>,
        /// That change's pull request.
        cause_pr: Option<i64>,
        /// How the cause is known: the fix names it in a `trailer` or in its `text`, or its `lines` trace back to it.
        cause_basis: Option<String>,
        /// How like the change is to those that were backported before it, from 0 to 1.
        likelihood: Option<f64>,
        /// What raises or lowers that most, in a few words.
        likelihood_why: Option<String>,
        /// In a fork, the fix's number in the upstream project. Then `pr_number` is null.
        upstream_pr: Option<i64>,
    }
}
