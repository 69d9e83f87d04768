//! The replies of the REST API, and the rows that they make.

use prlake_lake::tables::{Build, BuildFacts, ForgeItem, ItemFacts, Review, Timestamp};
use serde::Deserialize;
use serde::de::IgnoredAny;

/// The value of `builds.source`.
pub(super) const SOURCE: &str = "github";
/// The account that stands in for every deleted one.
const GHOST: &str = "ghost";

#[derive(Deserialize)]
pub(super) struct Repository {
    pub id: i64,
    pub full_name: String,
    pub default_branch: Option<String>,
    pub created_at: Option<Timestamp>,
}

/// GraphQL's form of an account is the same, but leaves `[bot]` off an app's login.
#[derive(Deserialize)]
pub(super) struct Account {
    login: String,
    #[serde(rename = "type", alias = "__typename")]
    kind: Option<String>,
}

impl Account {
    pub fn login(self) -> Option<String> {
        let lacks_mark = self.kind.as_deref() == Some("Bot") && !self.login.ends_with("[bot]");
        Some(if lacks_mark { self.login + "[bot]" } else { self.login }).filter(|login| login != GHOST)
    }
}

pub(super) fn is_bot(login: Option<&str>) -> bool {
    login.is_some_and(prlake_text::is_bot)
}

/// A row of `gh_items`.
pub(super) type ItemRow = (ForgeItem, ItemFacts);

/// The row as a list gives it. The details come later.
pub(super) fn listed(item: ForgeItem, merged_at: Option<Timestamp>) -> ItemRow {
    let facts = ItemFacts { is_by_bot: is_bot(item.author.as_deref()), merged_at, ..ItemFacts::default() };
    (item, facts)
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Label {
    Whole { name: String },
    Name(String),
}

/// Sorted, since the two APIs order them differently.
pub(super) fn label_names(labels: impl IntoIterator<Item = Label>) -> Vec<String> {
    let name = |(Label::Whole { name } | Label::Name(name))| name;
    let mut names: Vec<String> = labels.into_iter().map(name).collect();
    names.sort();
    names
}

#[derive(Deserialize)]
pub(super) struct Milestone {
    pub title: String,
}

#[derive(Deserialize)]
struct Side {
    #[serde(rename = "ref")]
    branch: Option<String>,
    sha: Option<String>,
}

/// An issue, or a pull request.
#[derive(Deserialize)]
pub(super) struct Item {
    number: i64,
    state: String,
    title: String,
    body: Option<String>,
    user: Option<Account>,
    #[serde(default)]
    labels: Vec<Label>,
    milestone: Option<Milestone>,
    draft: Option<bool>,
    base: Option<Side>,
    head: Option<Side>,
    merge_commit_sha: Option<String>,
    merged_at: Option<Timestamp>,
    created_at: Timestamp,
    pub updated_at: Timestamp,
    closed_at: Option<Timestamp>,
    html_url: String,
    /// The list of issues has the pull requests too, marked by this.
    pub pull_request: Option<IgnoredAny>,
}

impl Item {
    pub fn row(self, kind: &str) -> ItemRow {
        let parts = |side: Option<Side>| side.map_or((None, None), |side| (side.branch, side.sha));
        let ((base_branch, base_sha), (head_branch, head_sha)) = (parts(self.base), parts(self.head));
        let item = ForgeItem {
            number: self.number,
            kind: kind.to_owned(),
            state: if self.merged_at.is_some() { "merged".into() } else { self.state },
            title: self.title,
            body: self.body.unwrap_or_default(),
            author: self.user.and_then(Account::login),
            labels: label_names(self.labels),
            milestone: self.milestone.map(|milestone| milestone.title),
            is_draft: self.draft.unwrap_or_default(),
            base_branch,
            base_sha,
            head_branch,
            head_sha,
            // Until it is merged, this is a trial merge that no branch has.
            merge_sha: self.merged_at.and(self.merge_commit_sha),
            created_at: self.created_at,
            updated_at: self.updated_at,
            closed_at: self.closed_at,
            url: self.html_url,
            ..ForgeItem::default()
        };
        listed(item, self.merged_at)
    }
}

#[derive(Deserialize)]
pub(super) struct Comment {
    id: i64,
    pull_request_url: String,
    path: String,
    line: Option<i64>,
    original_line: Option<i64>,
    subject_type: Option<String>,
    diff_hunk: Option<String>,
    in_reply_to_id: Option<i64>,
    user: Option<Account>,
    body: String,
    created_at: Timestamp,
    pub updated_at: Timestamp,
    html_url: String,
}

impl Comment {
    pub fn row(self) -> Option<Review> {
        let author = self.user.and_then(Account::login);
        let is_on_line = self.subject_type.as_deref() != Some("file");
        Some(Review {
            id: self.id,
            pr_number: self.pull_request_url.rsplit('/').next()?.parse().ok()?,
            path: self.path,
            line: self.line.filter(|_| is_on_line),
            original_line: self.original_line.filter(|_| is_on_line),
            hunk: self.diff_hunk.unwrap_or_default(),
            in_reply_to: self.in_reply_to_id,
            is_bot: is_bot(author.as_deref()),
            author,
            body: self.body,
            created_at: self.created_at,
            updated_at: self.updated_at,
            url: self.html_url,
        })
    }
}

#[derive(Deserialize)]
pub(super) struct WorkflowRun {
    id: i64,
    name: Option<String>,
    head_sha: String,
    head_branch: Option<String>,
    status: Option<String>,
    conclusion: Option<String>,
    event: Option<String>,
    pub created_at: Timestamp,
    updated_at: Option<Timestamp>,
    run_started_at: Option<Timestamp>,
    run_attempt: Option<i64>,
    pull_requests: Option<Vec<RunPull>>,
    html_url: Option<String>,
}

#[derive(Deserialize)]
struct RunPull {
    number: i64,
    /// A fork may have a pull request of its own from this repository's branch.
    base: serde_json::Value,
}

impl WorkflowRun {
    /// GitHub names only the open pull requests from the repository's own branches. `pull_of` finds the others by commit.
    pub fn row(self, repo_id: Option<i64>, pull_of: impl Fn(&str) -> Option<i64>) -> (Build, BuildFacts) {
        let named =
            self.pull_requests.iter().flatten().find(|pull| pull.base["repo"]["id"].as_i64() == repo_id);
        let is_of_pull = self.event.as_deref().is_some_and(|event| event.starts_with("pull_request"));
        let facts = BuildFacts {
            ended_at: self.updated_at.filter(|_| self.conclusion.is_some()),
            attempt: self.run_attempt,
            attempt_started_at: self.run_started_at,
            pr_number: named
                .map(|pull| pull.number)
                .or_else(|| pull_of(&self.head_sha))
                .filter(|_| is_of_pull),
        };
        let build = Build {
            source: SOURCE.into(),
            id: self.id.to_string(),
            name: self.name,
            sha: self.head_sha,
            head_branch: self.head_branch,
            version: None,
            status: self.conclusion.or(self.status),
            event: self.event,
            started_at: self.created_at,
            url: self.html_url,
        };
        (build, facts)
    }
}

#[derive(Deserialize)]
pub(super) struct ChangedFile {
    pub filename: String,
}

#[derive(Deserialize)]
pub(super) struct ListedCommit {
    pub sha: String,
    pub commit: CommitText,
    /// The account. It may be an empty object.
    #[serde(default)]
    pub author: serde_json::Value,
}

#[derive(Deserialize)]
pub(super) struct CommitText {
    pub message: String,
    pub author: Option<Signature>,
}

#[derive(Deserialize)]
pub(super) struct Signature {
    pub date: Option<Timestamp>,
    pub email: Option<String>,
}
