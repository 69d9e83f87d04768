//! A token that lacks a permission.

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use super::fake::*;
use super::{Site, named};
use crate::support::Repo;

const FORBIDDEN: &str = "Resource not accessible by personal access token";

type Refusal = fn(&Seen) -> Option<ResponseTemplate>;

fn project() -> [Item; 2] {
    [Item { closes: vec![(NAME, 2)], ..pr(1, "merged", 1) }, issue(2, 1)]
}

fn withheld(path: Value, repository: Value) -> ResponseTemplate {
    let errors = json!([{ "type": "FORBIDDEN", "path": path, "message": FORBIDDEN }]);
    ResponseTemplate::new(200)
        .set_body_json(json!({ "data": { "repository": repository }, "errors": errors }))
}

#[tokio::test]
async fn each_missing_permission_is_named_and_a_better_token_mends_the_lake() {
    let refusals: [(&str, Refusal); 5] = [
        ("Pull requests", |seen| {
            (!seen.query.is_empty()).then(|| withheld(json!(["repository", "pullRequests"]), Value::Null))
        }),
        ("Contents", |seen| {
            let path = json!(["repository", "pullRequests", "nodes", 0, "mergeCommit"]);
            (!seen.query.is_empty()).then(|| withheld(path, json!({})))
        }),
        ("Contents", |seen| {
            seen.query.contains("pr1:").then(|| {
                withheld(json!(["repository", "pr1", "commits"]), json!({ "pr1": { "commits": null } }))
            })
        }),
        ("Issues", |seen| seen.route.contains("/issues").then(|| refusal(403, FORBIDDEN))),
        ("Actions", |seen| seen.route.contains("/actions/").then(|| refusal(403, FORBIDDEN))),
    ];
    for (permission, refuse) in refusals {
        let mut site = Site::with(project()).await;
        site.github.state().world.runs = vec![run(1, 1)];
        site.github.before_each(move |_, seen| refuse(seen));
        let error = site.error().await;
        assert!(error.contains(&format!("give it the permission \"{permission}: read\"")), "{error}");

        site.github.behave();
        assert_eq!(site.sync().await.skipped, []);
        site.assert_as_if_fresh().await;
    }
}

#[tokio::test]
async fn without_the_issues_the_rest_is_read_no_gate_passes_and_their_links_come_later() {
    let repo = Repo::with_releases(&[]);
    // Such a token sees no issue that a pull request closes.
    let site = Site::with([pr(1, "merged", 1), issue(2, 1)]).await.beside(&repo);
    site.github.before_each(|_, seen| seen.route.contains("/issues").then(|| refusal(403, FORBIDDEN)));
    site.error().await;
    assert_eq!(named(&site.state().await.skipped), "issues:not_permitted");
    assert_eq!(site.sql("SELECT number, linked_issues FROM gh_items").await, "1 []");
    let question = json!({ "title": "Item 2", "fail_on": "duplicate_of" });
    assert!(
        repo.try_op("duplicate_check", question.clone())
            .await
            .unwrap_err()
            .to_string()
            .contains("Issues: read")
    );

    site.github.behave();
    site.github.state().world.add(project());
    site.sync().await;
    assert_eq!(site.sql("SELECT linked_issues FROM gh_items WHERE number = 1").await, "[2]");
    repo.try_op("duplicate_check", question).await.unwrap();
}

#[tokio::test]
async fn a_feature_that_is_turned_off_or_unwanted_is_only_named() {
    let mut site = Site::with(project()).await;
    site.github.before_each(|_, seen| seen.route.contains("/actions/").then(|| refusal(404, "Not Found")));
    let summary = site.sync().await;
    assert_eq!(
        (summary.prs, summary.issues, named(&summary.skipped).as_str()),
        (1, 1, "builds:not_permitted")
    );
    site.options.with_builds = false;
    assert_eq!(named(&site.sync().await.skipped), "builds:not_wanted");
}
