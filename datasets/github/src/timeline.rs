//! A pull request's timeline: its reviews, its conversation, and the events that metrics need.

use prlake_lake::tables::{ConversationComment, PullEvent, SubmittedReview, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use super::rest::{Account, is_bot};

const ACCOUNT: &str = "{ __typename login }";
const LABEL: &str = "label { name }";
/// A team's name would need a further scope of the token.
const REVIEWER: &str = "requestedReviewer { __typename ... on Actor { login } }";

/// Each event by its names in REST and in GraphQL, with its own fields.
const EVENTS: [(&str, &str, &str); 10] = [
    ("ready_for_review", "ReadyForReviewEvent", ""),
    ("convert_to_draft", "ConvertToDraftEvent", ""),
    ("review_requested", "ReviewRequestedEvent", REVIEWER),
    ("review_request_removed", "ReviewRequestRemovedEvent", REVIEWER),
    ("labeled", "LabeledEvent", LABEL),
    ("unlabeled", "UnlabeledEvent", LABEL),
    ("head_ref_force_pushed", "HeadRefForcePushedEvent", ""),
    ("closed", "ClosedEvent", ""),
    ("reopened", "ReopenedEvent", ""),
    ("merged", "MergedEvent", ""),
];

/// The argument of `timelineItems` that leaves out the other kinds.
pub(super) fn item_types() -> String {
    let events: Vec<String> =
        EVENTS.iter().map(|event| format!("{}_EVENT", event.0.to_uppercase())).collect();
    format!("itemTypes: [PULL_REQUEST_REVIEW, ISSUE_COMMENT, {}]", events.join(", "))
}

/// The fields of one of its nodes.
pub(super) fn node() -> String {
    let event = |(_, name, fields): &(_, &str, &str)| {
        format!("... on {name} {{ createdAt actor {ACCOUNT} {fields} }}")
    };
    format!(
        "__typename ... on PullRequestReview {{ fullDatabaseId state body url submittedAt commit {{ oid }} author {ACCOUNT} }}
        ... on IssueComment {{ fullDatabaseId body url createdAt author {ACCOUNT} }} {}",
        EVENTS.iter().map(event).collect::<Vec<_>>().join(" ")
    )
}

/// The rows of one pull request.
#[derive(Clone, Default)]
pub(super) struct Timeline {
    pub reviews: Vec<SubmittedReview>,
    pub comments: Vec<ConversationComment>,
    pub events: Vec<PullEvent>,
}

/// An item from either API. REST has dozens of kinds with fields of their own, so only those that are wanted are read.
struct Item<'a>(&'a Value);

impl<'a> Item<'a> {
    /// The first of these fields that it has.
    fn get<T: Deserialize<'a>>(&self, paths: &[&str]) -> Option<T> {
        paths.iter().find_map(|path| T::deserialize(self.0.pointer(path)?).ok())
    }

    fn login(&self, paths: &[&str]) -> Option<String> {
        self.get(paths).and_then(Account::login)
    }

    fn id(&self) -> Option<i64> {
        self.get(&["/id"]).or_else(|| self.get::<&str>(&["/fullDatabaseId"])?.parse().ok())
    }

    fn time(&self) -> Option<Timestamp> {
        self.get(&["/submitted_at", "/submittedAt", "/created_at", "/createdAt"])
    }
}

impl Timeline {
    pub fn of(pr_number: i64, items: &[Value]) -> Self {
        let mut timeline = Self::default();
        items.iter().for_each(|item| _ = timeline.add(pr_number, &Item(item)));
        timeline
    }

    /// `None` for an item of another kind, and for a review that its author has not submitted.
    fn add(&mut self, pr_number: i64, item: &Item<'_>) -> Option<()> {
        let kind: &str = item.get(&["/event", "/__typename"])?;
        let author = item.login(&["/user", "/author", "/actor"]);
        let is_bot = is_bot(author.as_deref());
        let text = |paths| item.get::<String>(paths).unwrap_or_default();
        let (body, url) = (text(&["/body"]), text(&["/html_url", "/url"]));
        match kind {
            "reviewed" | "PullRequestReview" => {
                let state = Some(text(&["/state"]).to_lowercase()).filter(|state| state != "pending")?;
                let (id, submitted_at, commit_sha) =
                    (item.id()?, item.time()?, item.get(&["/commit_id", "/commit/oid"]));
                self.reviews.push(SubmittedReview {
                    pr_number,
                    id,
                    author,
                    is_bot,
                    state,
                    body,
                    commit_sha,
                    submitted_at,
                    url,
                });
            }
            "commented" | "IssueComment" => {
                let (id, created_at) = (item.id()?, item.time()?);
                self.comments.push(ConversationComment {
                    pr_number,
                    id,
                    author,
                    is_bot,
                    body,
                    created_at,
                    url,
                });
            }
            _ => self.events.push(PullEvent {
                pr_number,
                kind: EVENTS.iter().find(|event| [event.0, event.1].contains(&kind))?.0.into(),
                actor: author,
                is_bot,
                label: item.get(&["/label/name"]),
                reviewer: item.login(&["/requested_reviewer", "/requestedReviewer"]),
                created_at: item.time()?,
            }),
        }
        Some(())
    }
}
