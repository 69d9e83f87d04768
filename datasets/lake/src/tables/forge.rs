//! The tables that only a forge can fill.

use prlake_text::record;

use super::Timestamp;

record! {
    /// An address in a commit, and the account that GitHub knows it for.
    #[derive(Eq, Hash, PartialOrd, Ord)]
    pub struct CommitAuthor {
        /// The address.
        pub email: String,
        /// The account.
        pub login: String,
    }
}

table! {
    /// An issue or pull request, as GitHub reports it.
    ForgeItem in "gh_items" by Repo {
        /// Its number.
        number: i64,
        /// `issue` or `pr`.
        kind: String,
        /// `open`, `closed` or `merged`.
        state: String,
        /// Its title.
        title: String,
        /// The branch that a pull request targets.
        base_branch: Option<String>,
        /// The pull request that it backports.
        upstream_pr_number: Option<i64>,
        /// Its description.
        body: String,
        /// The login of the person who opened it. Null if the account was deleted.
        author: Option<String>,
        /// Its labels.
        labels: Vec<String>,
        /// The title of its milestone.
        milestone: Option<String>,
        /// Whether it is a draft pull request.
        is_draft: bool,
        /// The branch that a pull request comes from.
        head_branch: Option<String>,
        /// That branch's newest commit.
        head_sha: Option<String>,
        /// The commit that merged it. For a rebase merge, the last of its commits.
        merge_sha: Option<String>,
        /// How many commits a pull request has.
        commit_count: Option<i64>,
        /// The paths that an unmerged pull request changes. Null if they were not read, and for a
        /// merged one that the clone has, whose paths are in `pr_history`.
        files: Option<Vec<String>>,
        /// Whether `files` is incomplete, because it reached GitHub's limit or GitHub would not list the files.
        is_files_cut: bool,
        /// The issues that a pull request closes.
        linked_issues: Vec<i64>,
        /// When it was opened.
        created_at: Timestamp,
        /// When it last changed.
        updated_at: Timestamp,
        /// When it was closed or merged.
        closed_at: Option<Timestamp>,
        /// Its page.
        url: String,
        /// Every pull request that it backports. The first is `upstream_pr_number`.
        upstream_pr_numbers: Vec<i64>,
        /// The commit of the base branch that a pull request was last compared with.
        base_sha: Option<String>,
        /// A pull request's commits, oldest first, up to the 250 that GitHub lists. Null if they
        /// were not read.
        commit_shas: Option<Vec<String>>,
        /// The first line of each of those commits.
        commit_subjects: Option<Vec<String>>,
        /// When each of those commits was written.
        commit_times: Option<Vec<Timestamp>>,
        /// How many threads of inline comments a pull request has. Null if it was read without a token.
        review_threads: Option<i64>,
        /// Whether all its inline comments were read, and the deleted ones dropped, since it last changed.
        is_reviews_read: bool,
    }
    and ItemFacts {
        /// Whether a bot opened it.
        is_by_bot: bool,
        /// When a pull request was merged.
        merged_at: Option<Timestamp>,
        /// The login of who merged it. Null until its timeline is read.
        merged_by: Option<String>,
        /// Whether its rows of `gh_reviews`, `gh_comments` and `gh_events` were read since it last changed.
        is_timeline_read: bool,
        /// The lines that a pull request adds. Null if it was read without a token.
        additions: Option<i64>,
        /// The lines that it removes.
        deletions: Option<i64>,
        /// How many files it changes.
        changed_files: Option<i64>,
        /// The `email` and `login` of each author of its commits who has an account. Null if they were not read.
        commit_authors: Option<Vec<CommitAuthor>>,
    }
}

table! {
    /// An inline review comment. The reviews themselves, with their approvals, are in `gh_reviews`.
    Review in "pr_reviews" by Repo {
        /// GitHub's id for it.
        id: i64,
        /// Its pull request.
        pr_number: i64,
        /// The file that it is on.
        path: String,
        /// Its line in the pull request's last version of the file. Null if the line has changed since.
        line: Option<i64>,
        /// Its line in the version that was reviewed. Null for a comment on the whole file.
        original_line: Option<i64>,
        /// The part of the diff that it is on, up to its line.
        hunk: String,
        /// The comment that it answers.
        in_reply_to: Option<i64>,
        /// The login of who wrote it. Null if the account was deleted.
        author: Option<String>,
        /// Whether a bot wrote it.
        is_bot: bool,
        /// Its text.
        body: String,
        /// When it was written.
        created_at: Timestamp,
        /// When it last changed.
        updated_at: Timestamp,
        /// Its page.
        url: String,
    }
}

table! {
    /// A review of a pull request.
    SubmittedReview in "gh_reviews" by Repo {
        /// Its pull request.
        pr_number: i64,
        /// GitHub's id for it.
        id: i64,
        /// The login of the reviewer. Null if the account was deleted.
        author: Option<String>,
        /// Whether that is a bot.
        is_bot: bool,
        /// `approved`, `changes_requested`, `commented` or `dismissed`.
        state: String,
        /// Its text, without its inline comments.
        body: String,
        /// The commit that was reviewed.
        commit_sha: Option<String>,
        /// When it was submitted.
        submitted_at: Timestamp,
        /// Its page.
        url: String,
    }
}

table! {
    /// A comment in the conversation of a pull request.
    ConversationComment in "gh_comments" by Repo {
        /// Its pull request.
        pr_number: i64,
        /// GitHub's id for it.
        id: i64,
        /// The login of who wrote it. Null if the account was deleted.
        author: Option<String>,
        /// Whether a bot wrote it.
        is_bot: bool,
        /// Its text, as it was when the pull request last changed.
        body: String,
        /// When it was written.
        created_at: Timestamp,
        /// Its page.
        url: String,
    }
}

table! {
    /// An event in the timeline of a pull request.
    PullEvent in "gh_events" by Repo {
        /// Its pull request.
        pr_number: i64,
        /// `ready_for_review`, `convert_to_draft`, `review_requested`, `review_request_removed`, `labeled`, `unlabeled`,
        /// `head_ref_force_pushed`, `closed`, `reopened` or `merged`.
        kind: String,
        /// The login of who did it. Null if the account was deleted.
        actor: Option<String>,
        /// Whether that is a bot.
        is_bot: bool,
        /// The label that was added or removed.
        label: Option<String>,
        /// The login of who was asked for a review. Null for a team.
        reviewer: Option<String>,
        /// When it happened.
        created_at: Timestamp,
    }
}

table! {
    /// A CI run.
    Build in "builds" by Repo {
        /// `github`, or the name of the tracker that reported it.
        source: String,
        /// Its id there.
        id: String,
        /// The name of its workflow or job.
        name: Option<String>,
        /// The commit that it built.
        sha: String,
        /// The branch that it built.
        head_branch: Option<String>,
        /// The version that it made.
        version: Option<String>,
        /// How it ended, such as `success`, or else how far it is, such as `queued`.
        status: Option<String>,
        /// What started it, such as `push` or `pull_request`.
        event: Option<String>,
        /// When it began.
        started_at: Timestamp,
        /// Its page.
        url: Option<String>,
    }
    and BuildFacts {
        /// When it ended. For GitHub, that is when a completed run last changed.
        ended_at: Option<Timestamp>,
        /// Which attempt the row is of, from 1. Only the latest is kept.
        attempt: Option<i64>,
        /// When that attempt began. From here to `ended_at` is how long it took.
        attempt_started_at: Option<Timestamp>,
        /// The pull request that it checked, if that is known.
        pr_number: Option<i64>,
    }
}
