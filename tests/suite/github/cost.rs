//! How many requests a sync makes. `docs/github.md` quotes these figures.

use super::Site;
use super::fake::*;

#[tokio::test]
async fn a_year_of_three_thousand_pull_requests_takes_under_300_requests_and_a_refresh_under_6() {
    let day = |number: i64| 360 - number % 3000 * 358 / 3000;
    let merged = (1..=3000).map(|number| {
        let remark = |at| comment(number * 10 + at, day(number));
        let comments = vec![remark(0), Comment { reply_to: Some(number * 10), ..remark(1) }, remark(2)];
        Item { comments, ..pr(number, "merged", day(number)) }
    });
    let open = (3001..=3100).map(|number| pr(number, "open", day(number * 29)));
    let issues = (4001..=4500).map(|number| issue(number, day(number * 6)));
    let site = Site::with(merged.chain(open).chain(issues)).await;
    site.github.state().world.runs = (1..=3000).map(|id| run(id, day(id))).collect();

    let backfill = site.sync().await;
    assert_eq!((backfill.prs, backfill.issues, backfill.reviews, backfill.builds), (3100, 500, 9000, 3000));
    let log = site.github.take_log();
    let queries = log.iter().filter(|seen| !seen.query.is_empty()).count();
    let points: u64 = log.iter().map(|seen| seen.points).sum();
    assert!(backfill.requests < 300 && backfill.requests == log.len() as u64);
    assert_eq!((backfill.requests, queries, points), (213, 143, 282));

    let refresh = site.sync().await;
    assert_eq!((refresh.requests, refresh.is_changed), (5, false));
}

#[tokio::test]
async fn a_refresh_with_nothing_new_is_answered_from_etags() {
    let items = [Item { comments: vec![comment(1, 9)], ..pr(1, "merged", 9) }, issue(2, 8)];
    for (site, expected) in [(Site::with(items.clone()).await, 4), (Site::with(items).await.anonymous(), 5)] {
        site.github.state().world.runs = vec![run(1, 7)];
        site.sync().await;
        site.sync().await;
        site.github.take_log();
        assert!(!site.sync().await.is_changed);
        let log = site.github.take_log();
        assert_eq!((log.len(), log.iter().filter(|seen| seen.is_not_modified).count()), (5, expected));
    }
}
