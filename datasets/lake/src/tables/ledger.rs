//! The tables of the ledger, which each write keeps up to date. SQL writes them, so no struct has their columns.

use prlake_text::record;

use super::Timestamp;
use super::report::CommitVerdict;

record! {
    /// What became of one hunk on one branch.
    struct HunkFinding {
        pub path: String,
        pub line: Option<i64>,
        pub symbol: Option<String>,
        pub finding: String,
        pub branch_path: Option<String>,
        pub branch_line: Option<i64>,
        pub exact: bool,
        pub context: Option<f64>,
        pub removed: Option<f64>,
        pub added: Option<f64>,
        pub made_by: Option<String>,
        pub introduced_by: Option<String>,
    }
}

table! {
    /// A change and a branch that it was judged on. It has every change of the trunk since each
    /// maintained branch forked. Any change is called a fix here.
    Verdict in "verdicts" by Repo {
        /// The fix.
        merge_sha: String,
    }
    and {
        /// The branch that was checked for it.
        branch: String,
        /// The fix's pull request.
        pr_number: Option<i64>,
        /// `covered`, `pending`, `gap`, `not_affected` or `unknown`.
        verdict: String,
        /// Why the verdict is what it is.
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
        /// Why the fix matters to the branch: `security`, `marked`, `on_older_branch`, `follow_up`,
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
        /// Whether that command would be `clean` or `conflict`. Null if it was not tried.
        applies: Option<String>,
        /// The files that would conflict.
        conflicts: Vec<String>,
        /// The earlier changes whose edits to those files have to go first, in order. Empty
        /// where no six of the last 60 changes to a file are enough.
        needs: Vec<String>,
        /// The reason given for not backporting the fix, if it is dismissed.
        dismissed: Option<String>,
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
        likelihood: f64,
        /// What raises or lowers that most, in a few words.
        likelihood_why: String,
        /// In a fork, the fix's number in the upstream project. Then `pr_number` is null.
        upstream_pr: Option<i64>,
        /// For each deciding hunk, its `finding` on the branch and where that is. Its `path` and `line` are the `path`
        /// and `new_start` of a row of `hunks`.
        evidence: Vec<HunkFinding>,
        /// The rule that gave the reason.
        rule: String,
        /// The narrowest scope of a report that lists the row: `wanted`, `default`, `fixes` or `all`. Null if none does.
        scope: Option<String>,
        /// For a gap that touches no source, the narrowest scope that would list it if it did.
        scope_with_source: Option<String>,
        /// Whether a report considers the row however old the fix is. Null if the fix is not offered to the branch.
        is_followed: Option<bool>,
        /// Whether the fix is newer than the branch's fork. Null if it is not offered to the branch.
        is_after_fork: Option<bool>,
        /// The fix's ordinal.
        ordinal: i64,
        /// The `age` of the branch that the fix was made on.
        source_age: i64,
        /// For a fix that was made on a branch, the trunk's own change for it.
        twin_sha: Option<String>,
        /// The label or line that declines the backport.
        declined: Option<String>,
        /// How many hunks have their old lines on the branch, line for line.
        hunks_lacking_exactly: i64,
        /// Whether the branch contains the fix's own commits.
        is_ancestor: bool,
        /// The open pull request that backports the fix.
        open_pr: Option<i64>,
        /// The branch's recent change that wrote the lines that the fix repairs.
        old_lines_written_by: Option<String>,
        /// False if the branch lacks some of the change's commits, and none of those reads like a fix.
        is_rest_a_fix: bool,
        /// Whether the change is a large bundle, and the branch has its commits that are about security.
        has_security_commits: bool,
        /// Those commits of such a bundle that the branch lacks.
        open_security_commits: Option<Vec<String>>,
        /// Whether the fix's own branch is known to have the old lines of every hunk again.
        is_taken_back: bool,
        /// The change on the trunk that says it reverts the fix, if none of the fix is left.
        stated_trunk_revert_sha: Option<String>,
        /// Whether the branch has a change that the fix names as its cause.
        has_named_cause: bool,
        /// Whether `applies`, `conflicts` and `needs` were worked out.
        is_tried: bool,
        /// Whether the row rests on what the fix's own branch, or the trunk, has done to its files since.
        reads_source: bool,
        /// Whether the verdict rests on other files of the branch than the fix's own.
        reads_whole_branch: bool,
        /// A hash of all that the verdict rests on. While it is unchanged, the pair is not judged again.
        stamp: i64,
    }
}

table! {
    /// A change that `verdicts` covers.
    JudgedChange in "judged_changes" by Repo {
        /// The change.
        merge_sha: String,
    }
    and {
        /// A hash of all that its rows of `verdicts` depend on, but for the trunk's files.
        stamp: i64,
        /// A hash of what the trunk has of its files. Only the rows that are `reads_source` depend on it.
        trunk_stamp: Option<i64>,
    }
}

table! {
    /// A branch, with the place and the policy that the rows of `verdicts` assume.
    BranchPolicy in "branch_policies" by Repo {
        /// Its name.
        branch: String,
    }
    and {
        /// Whether it is the default branch.
        is_trunk: bool,
        /// Whether it is the upstream branch of a fork.
        is_upstream: bool,
        /// Whether it is neither of those.
        is_release: bool,
        /// The version in its name.
        version: Option<String>,
        /// The package that it releases. Empty for the project itself.
        package: String,
        /// The branch that it takes its fixes from.
        parent: Option<String>,
        /// What decided that: `trunk`, `version`, `ancestry`, `setting` or `upstream`.
        parent_basis: Option<String>,
        /// Whether it is the parent of a branch, and not the trunk.
        is_parent: bool,
        /// Whether it runs ahead of the trunk, as `develop` does in git-flow.
        is_development: bool,
        /// Its place among the branches. The trunk has 0, the newest release branch 1, and an upstream branch -1.
        age: i64,
        /// `active`, `security` or `eol`, and `upstream` for such a branch.
        policy: String,
        /// What decided that, as `prlake branches` gives it.
        basis: String,
        /// The time of its newest commit or tag.
        active_at: Timestamp,
        /// The time of the repository's newest change.
        as_of: Timestamp,
        /// Its newest commit.
        tip_sha: String,
        /// When that was committed.
        tip_at: Timestamp,
        /// When it was cut from its parent.
        cut_at: Option<Timestamp>,
        /// When the newest change of the trunk that it contains was merged.
        forked_at: Option<Timestamp>,
        /// The ordinals of the commits that it contains, for `reaches`.
        reach: Vec<i64>,
        /// The ordinal of that change of the trunk, or -1.
        fork_ordinal: i64,
        /// Whether the default report lists its unmarked fixes.
        is_newest: bool,
        /// How many of its own changes no release has.
        unreleased_changes: i64,
        /// The note on the repository's branches and tags that are not ingested. It is the same in every row.
        unjudged_note: Option<String>,
        /// From this time on, `verdicts` has every change that a report can list for it. Null if it is end-of-life.
        judged_since: Option<Timestamp>,
        /// A hash of what every verdict on it rests on.
        stamp: i64,
        /// A hash of what the verdicts that read all its files also rest on.
        tip_stamp: i64,
    }
}
