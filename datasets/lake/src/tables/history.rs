//! The tables that come from the commit graph and its messages.

use super::Timestamp;

table! {
    /// The trunk, a release branch, or the upstream branch of a fork.
    Branch in "branches" by Repo {
        /// Its name. It has a remote's prefix only if it is a branch of another project, or its name is taken.
        branch: String,
        /// Whether it is the default branch.
        is_trunk: bool,
        /// Whether it was named with `--branch`, and so is reported on however old.
        is_named: bool,
        /// The version in its name, such as `1.7`.
        version: Option<String>,
        /// Its newest commit.
        tip_sha: String,
        /// When that was committed.
        tip_at: Timestamp,
        /// The newest change of the trunk that it contains.
        fork_sha: Option<String>,
        /// That change's ordinal.
        fork_ordinal: Option<i64>,
        /// When that change was merged.
        forked_at: Option<Timestamp>,
        /// The ordinals of the commits that it contains, for `reaches`: the first and last of each run.
        reach: Vec<i64>,
        /// The time of the repository's newest change, from which "the last N days" count back.
        as_of: Timestamp,
    }
    and BranchProject {
        /// Whether it is another project's branch, from which this fork takes fixes.
        is_upstream: bool,
        /// The web address of its project, for `change_url`. Null if the clone's remote is not on a server.
        url: Option<String>,
    }
}

table! {
    /// A branch that is not ingested, though it has commits of its own from the last year.
    OtherBranch in "other_branches" by Repo {
        /// Its name, as `ingest --branch` takes it.
        branch: String,
        /// Its newest commit.
        tip_sha: String,
        /// When that was committed.
        tip_at: Timestamp,
        /// The ingested branch that it started from.
        base_branch: Option<String>,
        /// The pull request that it backports, if its name is one that a backport bot gives.
        upstream_pr_number: Option<i64>,
    }
}

table! {
    /// A tag.
    Release in "releases" by Repo {
        /// Its name.
        tag: String,
        /// The commit that it points to.
        sha: String,
        /// That commit's ordinal. Null if no ingested branch contains it.
        ordinal: Option<i64>,
        /// The branch whose version it extends, else the branch that it was made on.
        branch: Option<String>,
        /// The numbers in its name, such as `2.4.0`.
        version: Option<String>,
        /// Whether it is a development version, alpha, beta or release candidate.
        is_prerelease: bool,
        /// Whether it is a version of the project itself, not of a part such as `api/v1.2.0`.
        is_primary: bool,
        /// The date of the tag, or of its commit if it has none.
        released_at: Timestamp,
        /// The ordinals of the commits that it contains, for `reaches`.
        reach: Vec<i64>,
    }
}

table! {
    /// A commit. It is stored once: with the trunk if the trunk contains it, else with the oldest
    /// branch that does.
    Commit in "commits" by BranchYear {
        /// Its id.
        sha: String,
        /// Its place in an order where parents come first. It can change between ingests.
        ordinal: i64,
        /// Its parents' ids, first parent first.
        parents: Vec<String>,
        /// Who wrote it. The trunk's `.mailmap` is applied to every name and address.
        author: String,
        /// The author's e-mail address.
        author_email: String,
        /// When it was written.
        authored_at: Timestamp,
        /// Who committed it.
        committer: String,
        /// When it was committed.
        committed_at: Timestamp,
        /// The first line of its message.
        subject: String,
        /// Its whole message.
        message: String,
        /// The change that first landed it.
        merge_sha: String,
        /// The `patch_id` of its source files, or of its other files if it has none. Null if its
        /// diff was not read.
        patch_id: Option<String>,
        /// Whether it edits a source file. Null if its diff was not read.
        touches_source: Option<bool>,
    }
    and CommitFacts {
        /// Whether its author is a bot.
        is_by_bot: bool,
        /// The names in its `Co-authored-by` trailers.
        co_authors: Vec<String>,
        /// Their addresses, in the same order.
        co_author_emails: Vec<String>,
        /// The author's address as the commit has it, if `.mailmap` replaced that.
        unmapped_email: Option<String>,
    }
}

table! {
    /// An index of `commits`, sorted by id, so that a lookup reads one page.
    CommitId in "commit_ids" by Repo {
        /// The commit.
        sha: String,
        /// The change that first landed it.
        merge_sha: String,
        /// The branch that the commit is stored with.
        branch: String,
        /// The `year` of that change.
        change_year: i64,
    }
}

table! {
    /// A change: one first-parent commit of a branch, with all that it merged, or the commits of a
    /// pull request that GitHub says was merged by rebase. A change that several branches share
    /// is stored with the trunk, else with the oldest of them.
    Change in "pr_history" by BranchYear {
        /// The id of the first-parent commit. For a rebase merge, the last one.
        merge_sha: String,
        /// That commit's ordinal.
        ordinal: i64,
        /// The number of its pull or merge request. Null for a direct push.
        pr_number: Option<i64>,
        /// Its pull request's title, else its subject without the number.
        title: String,
        /// Its pull request's description, else the rest of its message.
        body: String,
        /// Who wrote it: for a merge, the author of its first commit.
        author: String,
        /// The author's e-mail address.
        author_email: String,
        /// Its pull request's labels. Git records none, so this is empty until GitHub is read.
        labels: Vec<String>,
        /// The issues that its messages or its pull request say it closes.
        linked_issues: Vec<i64>,
        /// When it was committed to the branch.
        merged_at: Timestamp,
        /// The earliest final release that contains it. Backports of it do not count.
        first_release: Option<String>,
        /// Whether it is a merge commit.
        is_merge: bool,
        /// The branch that it merged, as GitHub or its message names it.
        head_branch: Option<String>,
        /// The ordinal of its second parent, if it has exactly two.
        head_ordinal: Option<i64>,
        /// How many commits it landed, merges aside.
        commit_count: i64,
        /// The paths that it changed.
        files: Vec<String>,
        /// Lines added, in the files that were read.
        additions: i64,
        /// Lines removed, in the files that were read.
        deletions: i64,
        /// Whether it changed a source file.
        touches_source: bool,
        /// How much of its diff the lake has: `hunks`, `files` or `none`. `--since` bounds this.
        diff_read: String,
        /// How many of its files could not be read: absent from the clone, or too large.
        unread_files: i64,
        /// The login of the person who opened its pull request. Null unless GitHub gave it.
        author_login: Option<String>,
        /// The branch that its pull request targeted. Null unless GitHub gave it.
        base_branch: Option<String>,
        /// The first commit of a rebase merge of several, which spans `first_sha^..merge_sha`. Else null.
        first_sha: Option<String>,
        /// The `patch_id` of that span as one diff. Each of its commits keeps its own.
        range_patch_id: Option<String>,
    }
    and ChangeFacts {
        /// In a fork, the number that the upstream project gave it, or gave the change that it copies.
        /// Such a number is never in `pr_number`.
        upstream_pr: Option<i64>,
        /// Whether it is stored with the trunk.
        is_on_trunk: bool,
        /// Whether it is off the trunk and copies other work, by a record, an equal patch or an equal subject. To count
        /// each piece of work once, leave these out.
        is_backport: bool,
        /// Whether its author is a bot.
        is_by_bot: bool,
        /// The other authors of its commits, and those in their `Co-authored-by` trailers.
        co_authors: Vec<String>,
    }
}

table! {
    /// A relation that a commit's message, its author line or its pull request states. It is stored
    /// with the branch of the commit's change.
    Link in "links" by Branch {
        /// The commit that states it.
        sha: String,
        /// That commit's change.
        merge_sha: String,
        /// That commit's ordinal.
        ordinal: i64,
        /// `backport_of`, `reverts`, `relands` (it reverts a revert of the target), `fixes` (the
        /// target caused the bug), `follows_up` or `closes` (an issue).
        kind: String,
        /// The commit that it names. As written, if the lake has no such commit.
        target_sha: Option<String>,
        /// That commit's change, if the lake has it.
        target_merge_sha: Option<String>,
        /// The number of that change's pull request, or the number that was written.
        target_number: Option<i64>,
        /// How it is stated: `trailer`, `partial_trailer`, `head_branch`, `title`, `text`, `forge`,
        /// `change_id`, `same_author_date` or `same_subject`. The last is a hint, not proof.
        evidence: String,
    }
}
