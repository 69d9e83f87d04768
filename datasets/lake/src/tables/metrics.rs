//! The tables of metrics, which each write keeps up to date. SQL writes them, so no struct has their columns.

use super::{Day, Timestamp};

table! {
    /// A pull request, with its metrics. Null means not read, or not yet happened. A **review** here is one by a person
    /// other than the author: a row of `gh_reviews`, or an inline comment.
    PullMetrics in "pr_metrics" by Repo {
        /// Its number. One that only git knows has a row too.
        pr_number: i64,
    }
    and {
        /// Its title.
        title: String,
        /// `open`, `closed` or `merged`, as GitHub says. `merged` if only git knows it.
        state: String,
        /// The branch that has it, or else that it targets.
        base_branch: String,
        /// Whether that is the trunk.
        is_trunk: bool,
        /// Whether it copies other work to another branch than the trunk.
        is_backport: bool,
        /// Whether it is a draft now.
        is_draft: bool,
        /// The name of who opened it, as in `people`, or else the login. If only git knows it, its first commit's author.
        author: String,
        /// That person's login.
        author_login: String,
        /// Whether that is a bot.
        is_bot: bool,
        /// That person's team.
        team: String,
        /// When it was opened.
        opened_at: Timestamp,
        /// When it first left draft. `opened_at` if it was not opened as one.
        ready_at: Timestamp,
        /// When a person other than the author first reviewed it or commented on it.
        first_response_at: Timestamp,
        /// When it got its first review.
        first_review_at: Timestamp,
        /// When it got its first approval that stands. One after the merge does not count.
        approved_at: Timestamp,
        /// When it was merged.
        merged_at: Timestamp,
        /// When it was closed or merged.
        closed_at: Timestamp,
        /// The date of `first_release`.
        released_at: Timestamp,
        /// The earliest final release that contains its change. Backports of it do not count.
        first_release: String,
        /// The login of who merged it.
        merged_by: String,
        /// Its change in `pr_history`. Null if the clone lacks it, or if its commits came in with another's merge.
        merge_sha: String,
        /// From `opened_at` to `first_review_at`.
        hours_to_first_review: f64,
        /// The lead time: from `opened_at` to `merged_at`. The next four columns add up to it.
        lead_hours: f64,
        /// The part of the lead time until `ready_at`, or until the first review if that came earlier.
        draft_hours: f64,
        /// The part from then until the first review, or until the merge if none came before it.
        waiting_hours: f64,
        /// The part from then until `approved_at`, or until the merge if it has none.
        review_hours: f64,
        /// The part from `approved_at` until the merge.
        approved_hours: f64,
        /// From `merged_at` to `released_at`.
        hours_to_release: f64,
        /// Lines added: those of its change, or else as GitHub counts them.
        additions: i64,
        /// Lines removed, in the same way.
        deletions: i64,
        /// Files changed, in the same way.
        changed_files: i64,
        /// How many commits it has.
        commits: i64,
        /// How many rows of `gh_reviews` are reviews of it.
        reviews: i64,
        /// How many different commits those reviewed.
        review_rounds: i64,
        /// The logins of those who reviewed it.
        reviewers: Vec<String>,
        /// The logins of those who approved it before any merge.
        approvers: Vec<String>,
        /// For a merged one, whether it has no `approved_at`.
        is_merged_without_approval: bool,
        /// Whether its reviews and timeline were read. If not, the columns that rest on them are null.
        is_review_read: bool,
        /// Its page.
        url: String,
    }
}

table! {
    /// A pull request, and a person other than its author who reviewed it. Count the rows for the review load.
    PullReviewer in "pr_reviewers" by Repo {
        /// The pull request.
        pr_number: i64,
    }
    and {
        /// The reviewer's login.
        reviewer_login: String,
        /// The reviewer's name, as in `people`, or else the login.
        reviewer: String,
        /// The reviewer's team.
        team: String,
        /// The pull request's `base_branch` in `pr_metrics`.
        base_branch: String,
        /// Its `is_backport` there.
        is_backport: bool,
        /// When this person first reviewed it.
        first_review_at: Timestamp,
        /// How many reviews this person submitted.
        reviews: i64,
        /// How many of those approve.
        approvals: i64,
        /// How many inline comments this person wrote.
        inline_comments: i64,
    }
}

table! {
    /// A week in which a branch had any pull request opened, reviewed, merged or closed. Bots' pull requests and backports
    /// count only in their own columns. A figure is null unless all that it counts was read.
    WeeklyMetrics in "weekly_metrics" by Repo {
        /// Its Monday, in UTC.
        week: Day,
    }
    and {
        /// The `base_branch` in `pr_metrics`.
        base_branch: String,
        /// Whether that is the trunk.
        is_trunk: bool,
        /// How many were opened.
        opened: i64,
        /// How many were merged.
        merged: i64,
        /// How many were closed with no merge.
        closed_unmerged: i64,
        /// How many of the merged ones had no approval.
        merged_without_approval: i64,
        /// How many people wrote the merged ones.
        authors: i64,
        /// How many got their first review.
        first_reviewed: i64,
        /// The median `hours_to_first_review` of those.
        median_hours_to_first_review: f64,
        /// The median `lead_hours` of the merged ones.
        median_lead_hours: f64,
        /// The median of their lines added and removed.
        median_lines: f64,
        /// How many backports were merged.
        backports_merged: i64,
        /// How many other pull requests by bots were merged.
        merged_by_bot_authors: i64,
    }
}

table! {
    /// An address of an author or co-author, after `.mailmap`; or a login on GitHub that has no known address.
    Person in "people" by Repo {
        /// The name that the address last had, or else the login.
        name: String,
    }
    and {
        /// The address, in lower case.
        email: String,
        /// The login on GitHub. Two addresses with one login are one person.
        login: String,
        /// How that is known: `github` says so, the `address` has it, or the person opened the `pull_requests` with it.
        login_basis: String,
        /// Whether it is a bot.
        is_bot: bool,
        /// The first team that the teams file gives the person.
        team: String,
        /// All those teams.
        teams: Vec<String>,
    }
}

table! {
    /// A table that may lack rows, and how much of it was read. Any other table is complete.
    Coverage in "coverage" by Repo {
        /// The table.
        table_name: String,
        /// `complete`, `partial` or `unread`.
        status: String,
        /// If only a period was read, its start. For GitHub, the period is of an item's last change.
        since: Option<Timestamp>,
        /// When GitHub was last read to the end, for a table that rests on it.
        read_at: Option<Timestamp>,
        /// Why it is not complete, such as `no_forge_data`, `no_token`, `rate_limited` or `period`.
        cause: Option<String>,
    }
}
