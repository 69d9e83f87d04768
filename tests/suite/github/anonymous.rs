//! A sync with no token.

use prlake::datasets::github::{Auth, Token};

use super::fake::*;
use super::{Site, named};

fn project() -> impl Iterator<Item = Item> {
    let merged =
        (1..=150).map(|number| pr(number, if number > 147 { "merged" } else { "closed" }, 200 - number));
    let reviewed = Item { comments: vec![comment(1, 3)], closes: vec![(NAME, 152)], ..pr(153, "merged", 3) };
    merged.chain([pr(151, "open", 700), issue(152, 5), reviewed])
}

#[tokio::test]
async fn the_allowance_goes_to_open_then_recent_pull_requests_and_the_rest_is_named() {
    let site = Site::with(project()).await.anonymous();
    site.github.state().allowance = Some(3);
    let summary = site.sync().await;

    assert_eq!(
        named(&summary.skipped),
        "linked_issues:no_token prs:no_token files:no_token reviews:no_token issues:no_token builds:no_token \
         commits:no_token timelines:no_token"
    );
    let held = "SELECT state, count(*) AS n, min(number) AS oldest FROM gh_items GROUP BY 1 ORDER BY 1";
    assert_eq!(site.sql(held).await, "closed 96 52\nmerged 4 148\nopen 1 151");
    let state = site.state().await;
    assert!(state.are_open_prs_whole && !state.has_token && state.last_error.is_none());
    let log = site.github.take_log();
    assert!(log.len() == 3 && log.iter().all(|seen| seen.authorization.is_none() && seen.query.is_empty()));
    assert_eq!(site.take_pauses(), []);
}

#[tokio::test]
async fn hour_after_hour_it_reaches_the_rows_of_an_unbroken_run() {
    let mut site = Site::with(project()).await.anonymous();
    for allowance in [0, 2, 3, 5, 7].into_iter().chain([60; 6]) {
        site.github.state().allowance = Some(allowance);
        site.sync().await;
    }
    assert_eq!(named(&site.state().await.skipped), "linked_issues:no_token");
    site.github.state().allowance = None;
    site.assert_as_if_fresh().await;
}

#[tokio::test]
async fn a_token_fills_in_what_was_lacking_and_losing_it_takes_nothing_away() {
    let mut site = Site::with(project()).await.anonymous();
    site.github.state().allowance = Some(3);
    site.sync().await;
    site.github.state().allowance = None;
    site.options.auth = Auth::Token(Token::new(TOKEN));
    assert_eq!(site.sync().await.skipped, []);
    assert_eq!(site.sql("SELECT linked_issues FROM gh_items WHERE number = 153").await, "[152]");
    site.assert_as_if_fresh().await;

    let rows = site.rows().await;
    site.options.auth = Auth::Anonymous;
    site.sync().await;
    assert_eq!(site.rows().await, rows);
}
