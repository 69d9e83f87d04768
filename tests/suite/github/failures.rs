//! Rate limits, failing servers and refusals.

use std::time::Duration;

use prlake::datasets::lake::Lake;
use wiremock::ResponseTemplate;

use super::fake::*;
use super::{Site, named};

const SECONDARY: &str = "You have exceeded a secondary rate limit.";

fn answer_once(site: &Site, index: usize, reply: ResponseTemplate) {
    site.github.take_log();
    site.github.before_each(move |_, seen| (seen.index == index).then(|| reply.clone()));
}

#[tokio::test]
async fn a_server_error_or_a_broken_reply_is_retried_after_longer_and_longer_pauses() {
    let site = Site::with([pr(1, "open", 1)]).await;
    site.github.before_each(|_, seen| match seen.index {
        0 => Some(refusal(500, "Server Error")),
        1 => Some(ResponseTemplate::new(503).set_body_string("<html>")),
        2 => Some(ResponseTemplate::new(200).set_body_string("{\"id\": 12")),
        _ => None,
    });
    assert_eq!(site.sync().await.prs, 1);
    assert_eq!(site.take_pauses().iter().map(|pause| pause.1.as_millis()).collect::<Vec<_>>(), [1, 2, 4]);
}

#[tokio::test]
async fn a_request_that_hangs_is_given_up_and_sent_again() {
    let mut site = Site::with([pr(1, "open", 1)]).await;
    site.options.timeout = Duration::from_secs(1);
    answer_once(&site, 0, ResponseTemplate::new(200).set_delay(Duration::from_secs(3600)));
    assert_eq!(site.sync().await.prs, 1);
    assert_eq!(site.take_pauses()[0].0, "the request timed out");
}

#[tokio::test]
async fn a_query_that_is_too_heavy_is_halved() {
    let site = Site::with((1..=60).map(|number| pr(number, "merged", 9))).await;
    site.github.before_each(|_, seen| {
        let is_heavy = seen.query.matches("pullRequest(").count() > 10;
        let too_heavy =
            is_heavy.then(|| graphql_error("RESOURCE_LIMITS_EXCEEDED", "Resource limits exceeded."));
        too_heavy.or(seen.query.contains("pullRequests(first: 50").then(|| refusal(502, "Bad Gateway")))
    });
    site.sync().await;
    assert_eq!(site.sql("SELECT count(commit_shas) AS n FROM gh_items").await, "60");
    assert_eq!(site.take_pauses().len(), 2);
}

#[tokio::test]
async fn a_lasting_failure_is_recorded_and_the_next_sync_clears_it() {
    let site = Site::with([pr(1, "open", 1)]).await;
    site.sync().await;
    let synced_at = site.state().await.synced_at;
    site.github.before_each(|_, _| Some(refusal(502, "Server\nError")));
    assert_eq!(
        site.error().await,
        "HOST gave no usable answer: Server Error (HTTP 502); run the command again to go on from here"
    );
    let state = site.state().await;
    assert!(state.last_error.unwrap().contains("HTTP 502"));
    assert_eq!((state.synced_at, state.are_open_prs_whole), (synced_at, false));
    assert!(named(&state.skipped).starts_with("open_prs:failed prs:failed"));

    site.github.behave();
    site.sync().await;
    let state = site.state().await;
    assert_eq!((state.last_error, state.are_open_prs_whole), (None, true));
}

#[tokio::test]
async fn each_kind_of_limit_is_waited_out() {
    let site = Site::with([pr(1, "open", 1)]).await;
    let limits = [
        (0, refusal(403, SECONDARY).insert_header("retry-after", "0")),
        (0, refusal(429, SECONDARY).insert_header("retry-after", "1")),
        (1, graphql_error("", SECONDARY).insert_header("retry-after", "0")),
        (0, with_allowance(refusal(403, "API rate limit exceeded"), 0, 0)),
        (1, with_allowance(graphql_error("RATE_LIMIT", "API rate limit already exceeded"), 4, 0)),
    ];
    for (index, limit) in limits {
        answer_once(&site, index, limit);
        assert_eq!(site.sync().await.prs, 1);
        let log = site.github.take_log();
        assert_eq!((&log[index].route, &log[index].query), (&log[index + 1].route, &log[index + 1].query));
        assert_eq!(site.take_pauses().into_iter().map(|pause| pause.0).collect::<Vec<_>>(), ["rate limit"]);
    }
}

#[tokio::test]
async fn a_secondary_limit_that_names_no_pause_takes_a_minute_which_may_be_too_long() {
    let mut site = Site::with([]).await;
    site.options.max_wait = Duration::from_secs(59);
    answer_once(&site, 0, refusal(403, SECONDARY));
    assert!(site.error().await.starts_with("the rate limit of HOST is used up for 1 min"));
    assert_eq!((site.github.take_log().len(), site.take_pauses().len()), (1, 0));
}

#[tokio::test]
async fn a_limit_that_never_lifts_is_not_tried_for_ever() {
    let site = Site::with([]).await;
    site.github.before_each(|_, _| Some(refusal(429, SECONDARY).insert_header("retry-after", "0")));
    assert!(site.error().await.starts_with("the rate limit"));
    assert_eq!(site.github.take_log().len(), 6);
}

#[tokio::test]
async fn a_spent_allowance_ends_the_sync_with_its_rows_kept_and_no_request_refused() {
    let site = Site::with((1..=120).map(|number| pr(number, "merged", 200 - number))).await;
    site.github.state().allowance = Some(3);
    assert!(site.error().await.starts_with("the rate limit of HOST is used up for 5"));
    assert_eq!(site.github.take_log().len(), 3);
    let state = site.state().await;
    assert!(named(&state.skipped).starts_with("prs:rate_limited files:rate_limited"));
    assert_eq!(state.whole_since, Some(pr(71, "merged", 129).updated_at));
    assert_eq!(site.sql("SELECT count(*) AS n FROM gh_items").await, "50");
}

#[tokio::test]
async fn a_cursor_that_is_refused_is_not_sent_again() {
    let site = Site::with((1..=60).map(|number| pr(number, "merged", 9))).await;
    answer_once(&site, 3, graphql_error("INVALID_CURSOR_ARGUMENTS", "That is not a valid cursor."));
    assert!(site.error().await.starts_with("HOST refused a request: That is not a valid cursor."));
    site.github.take_log();
    site.github.behave();
    assert_eq!(site.sync().await.prs, 60);
    assert!(site.github.take_log()[2].query.contains("first: 50, after: null"));
}

#[tokio::test]
async fn a_name_that_github_does_not_know_leaves_the_lake_empty() {
    let mut site = Site::with([]).await;
    site.options.slug = Some("acme/tol".parse().unwrap());
    assert!(site.error().await.starts_with("GitHub shows no repository github.com/acme/tol; check the name"));
    site.options.slug = None;
    assert_eq!(
        site.error().await,
        "tool has no remote on GitHub; name its repository there with --github owner/name"
    );
    assert!(Lake::at(&site.lake).unwrap().snapshot().await.unwrap().repos.is_empty());
}
