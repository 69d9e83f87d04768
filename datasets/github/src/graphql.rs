//! The GraphQL queries, their replies, and the rows that they make.

use prlake_lake::forge::Slug;
use prlake_lake::tables::{ForgeItem, Review, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use super::rest::{Account, ItemRow, Label, Milestone, is_bot, label_names, listed};

const PAGE: &str = "pageInfo { hasNextPage endCursor }";
const PULL: &str = "number state title body url isDraft createdAt updatedAt closedAt mergedAt
    author { __typename login } milestone { title } labels(first: 100) { nodes { name } }
    baseRefName baseRefOid headRefName headRefOid mergeCommit { oid }
    closingIssuesReferences(first: 100) { nodes { number repository { nameWithOwner } } }
    commits { totalCount } reviewThreads { totalCount }";
pub(super) const OPEN: &str = "states: OPEN, orderBy: {field: CREATED_AT, direction: DESC}";
pub(super) const LAST_CHANGED: &str = "orderBy: {field: UPDATED_AT, direction: DESC}";

pub(super) const FILE: &str = "path";
pub(super) const COMMIT: &str = "commit { oid message authoredDate author { email user { login } } }";
pub(super) const SIZE: &str = "additions deletions changedFiles ";
const COMMENT: &str =
    "fullDatabaseId state path line originalLine subjectType diffHunk body url createdAt updatedAt
    author { __typename login } replyTo { fullDatabaseId }";

/// With 50 comments, a full batch stays well under the 500,000 nodes that a query may ask for.
pub(super) fn thread(most_comments: usize) -> String {
    format!(
        "comments(first: {}) {{ pageInfo {{ hasNextPage }} nodes {{ {COMMENT} }} }}",
        most_comments.min(50)
    )
}

/// A request for these fields of the repository.
pub(super) fn request(slug: &Slug, fields: &str) -> Value {
    let query = format!(
        "query($owner: String!, $name: String!) {{ repository(owner: $owner, name: $name) {{ {fields} }} }}"
    );
    json!({ "query": query, "variables": { "owner": slug.owner, "name": slug.name } })
}

/// One page of a connection. JSON's strings are GraphQL's too.
pub(super) fn page(field: &str, first: usize, after: Option<&str>, order: &str, node: &str) -> String {
    format!("{field}(first: {first}, after: {} {order}) {{ {PAGE} nodes {{ {node} }} }} ", json!(after))
}

pub(super) fn pulls(first: usize, after: Option<&str>, order: &str) -> String {
    page("pullRequests", first, after, order, PULL) + "open: pullRequests(states: OPEN) { totalCount }"
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Connection<T> {
    /// A node that the token may not see is null.
    nodes: Option<Vec<Option<T>>>,
    page_info: Option<PageInfo>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

impl<T> Connection<T> {
    pub fn has_more(&self) -> bool {
        self.page_info.as_ref().is_some_and(|page| page.has_next_page)
    }

    pub fn next(&self) -> Option<String> {
        self.end().filter(|_| self.has_more())
    }

    /// The cursor of its last node.
    pub fn end(&self) -> Option<String> {
        self.page_info.as_ref()?.end_cursor.clone()
    }

    pub fn nodes(self) -> impl Iterator<Item = T> {
        self.nodes.into_iter().flatten().flatten()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Count {
    pub total_count: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Pulls {
    pub pull_requests: Connection<Pull>,
    pub open: Count,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Pull {
    number: i64,
    state: String,
    title: String,
    body: String,
    url: String,
    is_draft: bool,
    created_at: Timestamp,
    updated_at: Timestamp,
    closed_at: Option<Timestamp>,
    merged_at: Option<Timestamp>,
    author: Option<Account>,
    milestone: Option<Milestone>,
    labels: Option<Connection<Label>>,
    base_ref_name: String,
    base_ref_oid: String,
    head_ref_name: String,
    head_ref_oid: String,
    merge_commit: Option<Value>,
    closing_issues_references: Option<Connection<Value>>,
    commits: Count,
    review_threads: Count,
}

impl Pull {
    pub fn row(self, slug: &Slug) -> ItemRow {
        let full_name = format!("{}/{}", slug.owner, slug.name);
        let closed = self.closing_issues_references.into_iter().flat_map(Connection::nodes);
        let here = closed.filter(|issue| issue["repository"]["nameWithOwner"] == full_name.as_str());
        let mut linked_issues: Vec<i64> = here.filter_map(|issue| issue["number"].as_i64()).collect();
        linked_issues.sort_unstable();
        let item = ForgeItem {
            number: self.number,
            kind: "pr".into(),
            state: self.state.to_lowercase(),
            title: self.title,
            body: self.body,
            author: self.author.and_then(Account::login),
            labels: label_names(self.labels.into_iter().flat_map(Connection::nodes)),
            milestone: self.milestone.map(|milestone| milestone.title),
            is_draft: self.is_draft,
            base_branch: Some(self.base_ref_name),
            base_sha: Some(self.base_ref_oid),
            head_branch: Some(self.head_ref_name),
            head_sha: Some(self.head_ref_oid),
            merge_sha: self.merge_commit.and_then(|commit| Some(commit["oid"].as_str()?.to_owned())),
            commit_count: Some(self.commits.total_count),
            review_threads: Some(self.review_threads.total_count),
            linked_issues,
            created_at: self.created_at,
            updated_at: self.updated_at,
            closed_at: self.closed_at,
            url: self.url,
            ..ForgeItem::default()
        };
        listed(item, self.merged_at)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Details {
    pub files: Option<Connection<File>>,
    pub commits: Option<Connection<ListedCommit>>,
    pub review_threads: Option<Connection<Thread>>,
    pub timeline_items: Option<Connection<Value>>,
    pub additions: Option<i64>,
    pub deletions: Option<i64>,
    pub changed_files: Option<i64>,
}

#[derive(Deserialize)]
pub(super) struct File {
    pub path: String,
}

#[derive(Deserialize)]
pub(super) struct ListedCommit {
    pub commit: Commit,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Commit {
    pub oid: String,
    pub message: String,
    pub authored_date: Timestamp,
    pub author: Option<GitActor>,
}

#[derive(Deserialize)]
pub(super) struct GitActor {
    pub email: Option<String>,
    pub user: Option<Account>,
}

#[derive(Deserialize)]
pub(super) struct Thread {
    pub comments: Connection<Comment>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Comment {
    full_database_id: Option<String>,
    state: String,
    path: String,
    line: Option<i64>,
    original_line: Option<i64>,
    subject_type: String,
    diff_hunk: String,
    body: String,
    url: String,
    created_at: Timestamp,
    updated_at: Timestamp,
    author: Option<Account>,
    reply_to: Option<Value>,
}

impl Comment {
    /// `None` for a draft, which only the token's owner sees.
    pub fn row(self, pr_number: i64) -> Option<Review> {
        let author = self.author.and_then(Account::login);
        let is_on_line = self.subject_type != "FILE";
        Some(Review {
            id: self.full_database_id.filter(|_| self.state != "PENDING")?.parse().ok()?,
            pr_number,
            path: self.path,
            line: self.line.filter(|_| is_on_line),
            original_line: self.original_line.filter(|_| is_on_line),
            hunk: self.diff_hunk,
            in_reply_to: self.reply_to.and_then(|first| first["fullDatabaseId"].as_str()?.parse().ok()),
            is_bot: is_bot(author.as_deref()),
            author,
            body: self.body,
            created_at: self.created_at,
            updated_at: self.updated_at,
            url: self.url,
        })
    }
}

#[derive(Deserialize)]
pub(super) struct Numbered {
    pub number: i64,
}
