//! Pages and pull requests that GitHub fails to serve, while it serves the rest.

use std::ops::Range;

use serde_json::json;
use wiremock::ResponseTemplate;

use super::fake::*;
use super::{Site, named};

/// The places, from 0, that a request for a REST page asks for.
fn places(seen: &Seen) -> Range<usize> {
    let number = |name: &str| {
        seen.route.split(['?', '&']).find_map(|pair| pair.strip_prefix(name)?.parse::<usize>().ok())
    };
    let (size, page) = (number("per_page=").unwrap_or(0), number("page=").unwrap_or(1));
    size * (page - 1)..size * page
}

fn timed_out() -> ResponseTemplate {
    refusal(504, "We couldn't respond to your request in time.")
}

#[tokio::test]
async fn a_page_that_always_times_out_is_read_in_smaller_parts() {
    let open = (1..=230).map(|number| Item {
        files: (0..if number == 1 { 130 } else { 1 }).map(|at| format!("{at}.c")).collect(),
        ..pr(number, "open", 9)
    });
    let mut site = Site::with(open.chain((301..=420).map(|number| issue(number, 5)))).await.anonymous();
    site.github.state().world.runs = (1..=120).map(|id| run(id, 3)).collect();
    site.github.before_each(|_, seen| {
        let is_heavy = !seen.route.contains("/pulls/") && !seen.route.contains("/timeline")
            || seen.route.contains("/pulls/1/");
        (is_heavy && places(seen).len() > 25).then(timed_out)
    });
    let summary = site.sync().await;
    assert_eq!((summary.prs, summary.issues, summary.builds), (230, 120, 120));
    assert_eq!(named(&summary.skipped), "linked_issues:no_token");
    site.assert_as_if_fresh().await;
}

#[tokio::test]
async fn an_item_of_a_list_that_cannot_be_served_is_named_until_a_backfill_gets_it() {
    let mut site = Site::with((1..=9).map(|number| issue(number, 5))).await;
    site.github.state().world.runs = vec![run(1, 3)];
    site.github
        .before_each(|_, seen| (seen.route.contains("/issues") && places(seen).contains(&3)).then(timed_out));
    let summary = site.sync().await;
    assert_eq!(
        (summary.issues, summary.builds, named(&summary.skipped).as_str()),
        (8, 1, "issues:not_served")
    );
    assert!(summary.unserved[0].starts_with("item 4 of the issues"), "{:?}", summary.unserved);

    site.github.behave();
    assert_eq!(named(&site.sync().await.skipped), "issues:not_served");
    site.options.months = Some(12);
    let summary = site.sync().await;
    assert_eq!((summary.issues, summary.skipped, summary.unserved), (9, vec![], vec![]));
}

#[tokio::test]
async fn a_list_that_always_fails_is_an_error_after_the_later_ones_were_read() {
    let site = Site::with([issue(1, 5)]).await;
    site.github.state().world.runs = vec![run(1, 3)];
    site.github.before_each(|_, seen| seen.route.contains("/issues").then(timed_out));
    assert!(site.error().await.contains("HTTP 504"));
    assert_eq!(named(&site.state().await.skipped), "issues:not_served");
    assert_eq!(site.sql("SELECT count(*) AS n FROM builds").await, "1");
}

#[tokio::test]
async fn the_lists_inside_a_heavy_pull_request_shrink() {
    let heavy = Item { comments: (1..=30).map(|id| comment(id, 3)).collect(), ..pr(3, "open", 3) };
    let mut site = Site::with([pr(1, "open", 3), heavy]).await;
    site.github.before_each(|_, seen| {
        (seen.query.contains("pr3:") && !seen.query.contains("reviewThreads(first: 5,")).then(timed_out)
    });
    let summary = site.sync().await;
    assert_eq!((summary.reviews, summary.skipped), (30, vec![]));
    site.assert_as_if_fresh().await;
}

#[tokio::test]
async fn a_pull_request_that_cannot_be_served_is_named_and_stays_unread_while_the_rest_go_on() {
    let mut site = Site::with((1..=9).map(|number| pr(number, "merged", 3))).await;
    site.github.before_each(|_, seen| seen.query.contains("pr6:").then(timed_out));
    let summary = site.sync().await;
    assert_eq!(summary.unserved, ["#6"]);
    assert_eq!(
        named(&summary.skipped),
        "files:not_served commits:not_served reviews:not_served timelines:not_served"
    );
    assert_eq!(site.sql("SELECT number, commit_shas FROM gh_items WHERE NOT is_timeline_read").await, "6 -");

    site.github.behave();
    assert_eq!(site.sync().await.skipped, []);
    site.assert_as_if_fresh().await;
}

#[tokio::test]
async fn an_error_about_one_pull_request_does_not_discard_the_others_of_its_reply() {
    let site = Site::with([pr(1, "merged", 3), pr(2, "merged", 3)]).await;
    site.github.before_each(|_, seen| {
        let error = json!({ "type": "RESOURCE_LIMITS_EXCEEDED", "path": ["repository", "pr2", "commits"], "message": "Too much." });
        let served = json!({ "additions": 7, "commits": { "nodes": [] }, "timelineItems": { "nodes": [] } });
        let body = json!({ "data": { "repository": { "pr1": served, "pr2": null } }, "errors": [error] });
        seen.query.contains("pr2:").then(|| ResponseTemplate::new(200).set_body_json(body))
    });
    assert_eq!(site.sync().await.unserved, ["#2"]);
    assert_eq!(site.sql("SELECT number, additions FROM gh_items ORDER BY 1").await, "1 7\n2 -");
    assert_eq!(site.github.take_log().iter().filter(|seen| seen.query.contains("pr1:")).count(), 1);
}

#[tokio::test]
async fn a_pull_request_that_breaks_the_list_is_named_and_passed_over() {
    let site = Site::with((1..=3).map(|number| pr(number, "merged", 3))).await;
    site.github.before_each(|_, seen| {
        let is_first_page = seen.query.contains("after: null orderBy: {field: UPDATED_AT");
        (is_first_page && seen.query.contains("title")).then(timed_out)
    });
    let summary = site.sync().await;
    assert_eq!((summary.prs, named(&summary.skipped).as_str()), (2, "prs:not_served"));
    assert_eq!(summary.unserved, ["#3"]);

    site.github.behave();
    site.github.state().world.update(3, |_| ());
    let summary = site.sync().await;
    assert_eq!((summary.prs, summary.skipped), (3, vec![]));
}
