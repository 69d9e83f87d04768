//! The items of a pull request's timeline, as each API shows them.

use serde_json::{Value, json};

use super::{Item, Time, graphql, rest};

#[derive(Clone, Default)]
pub struct Event {
    /// REST's name for it, such as `reviewed`, `commented` or `labeled`.
    pub kind: &'static str,
    pub actor: Option<&'static str>,
    /// The state of a review, a label, or the login of who was asked. `None` for a team that was asked.
    pub detail: Option<&'static str>,
    pub at: Time,
}

fn id(item: &Item, place: usize) -> i64 {
    3_000_000_000 + item.number * 1000 + place as i64
}

pub fn for_rest(item: &Item) -> Vec<Value> {
    let show = |(place, event): (usize, &Event)| {
        let (id, user) = (id(item, place), rest::account(event.actor));
        match (event.kind, event.detail) {
            ("reviewed", state) => json!({
                "event": "reviewed", "id": id, "user": user, "state": state, "body": null, "commit_id": item.head_sha(),
                "submitted_at": (state != Some("pending")).then_some(event.at), "html_url": "https://github.test/review",
            }),
            ("commented", _) => json!({
                "event": "commented", "id": id, "user": user, "actor": user, "body": "Why?", "created_at": event.at,
                "url": "https://api.github.test/comment", "html_url": "https://github.test/comment",
            }),
            (kind, detail) => {
                let mut shown = json!({ "event": kind, "id": id, "actor": user, "created_at": event.at });
                match (kind.starts_with("review_request"), detail) {
                    (true, Some(_)) => shown["requested_reviewer"] = rest::account(detail),
                    (true, None) => shown["requested_team"] = json!({ "name": "Core" }),
                    (false, Some(name)) => shown["label"] = json!({ "name": name }),
                    (false, None) => {}
                }
                shown
            }
        }
    };
    let commits = item.commits.iter().map(|commit| {
        json!({ "event": "committed", "sha": commit.sha, "author": { "name": "Dev", "date": commit.authored_at } })
    });
    commits.chain(item.timeline.iter().enumerate().map(show)).collect()
}

pub fn for_graphql(item: &Item) -> Value {
    let show = |(place, event): (usize, &Event)| {
        let (id, user) = (id(item, place).to_string(), graphql::account(event.actor));
        match (event.kind, event.detail) {
            ("reviewed", state) => json!({
                "__typename": "PullRequestReview", "fullDatabaseId": id, "author": user, "body": "",
                "state": state.map(str::to_uppercase), "commit": { "oid": item.head_sha() },
                "submittedAt": (state != Some("pending")).then_some(event.at), "url": "https://github.test/review",
            }),
            ("commented", _) => json!({
                "__typename": "IssueComment", "fullDatabaseId": id, "author": user, "body": "Why?", "createdAt": event.at,
                "url": "https://github.test/comment",
            }),
            (kind, detail) => {
                let name: String =
                    kind.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect();
                let asked =
                    if detail.is_some() { graphql::account(detail) } else { json!({ "__typename": "Team" }) };
                json!({
                    "__typename": name + "Event", "actor": user, "createdAt": event.at, "label": { "name": detail },
                    "requestedReviewer": asked,
                })
            }
        }
    };
    item.timeline.iter().enumerate().map(show).collect()
}
