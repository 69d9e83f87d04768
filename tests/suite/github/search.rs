//! `search` on what a sync stored.

use serde_json::json;

use super::Site;
use super::fake::{Comment, Item, comment, issue, pr};
use crate::support::*;

#[tokio::test]
async fn issues_pull_requests_and_comments_are_found_with_their_links() {
    let repo = Repo::with_releases(&[]);
    repo.ingest().await;
    let remark = Comment { body: "This leaks too.".into(), ..comment(50, 1) };
    let site = Site::with([
        Item { title: "A leak".into(), labels: vec!["bug"], ..issue(1, 3) },
        Item { body: "Plugs the leak.".into(), closes: vec![(super::NAME, 1)], ..pr(2, "open", 2) },
        Item { comments: vec![remark], ..pr(3, "closed", 1) },
    ]);
    let site = site.await.beside(&repo);
    site.sync().await;

    let mut hits = ask(&repo.engine(), "search", json!({"query": "leak"})).await.unwrap().rows().unwrap();
    hits.sort_by_key(|hit| hit["key"].to_string());
    insta::assert_snapshot!(lines(&hits, "kind key state author snippet"), @r"
    issue 1 open ann -
    pr 2 open ann Plugs the leak.
    comment 3 closed bob This leaks too.
    ");
    let records = lines(hits[1]["records"].as_array().unwrap(), "relation tracker key labels");
    assert_eq!(records, "is github 2 []\ncloses github 1 [\"bug\"]");
    assert!(hits[0]["url"].as_str().unwrap().ends_with("/issues/1"), "{}", hits[0]);
}
