//! A backfill that is cut, and writers that meet.

use std::sync::Arc;
use std::time::Duration;

use prlake::datasets::lake::Lake;
use tokio::sync::Notify;
use wiremock::ResponseTemplate;

use super::fake::*;
use super::{Site, named};
use crate::support::Repo;

/// More than a page of each list, and of one pull request's files.
async fn busy_site() -> Site {
    let merged =
        (1..=55).map(|number| Item { comments: vec![comment(number, 9)], ..pr(number, "merged", 9) });
    let wide = Item { files: (0..101).map(|at| format!("{at}.c")).collect(), ..pr(56, "open", 700) };
    let site = Site::with(merged.chain([wide]).chain((101..=150).map(|number| issue(number, 8)))).await;
    site.github.state().world.runs = (1..=105).map(|id| run(id, 7)).collect();
    site
}

/// Holds a request, and tells when it has come.
fn hang_at(site: &Site, index: usize) -> Arc<Notify> {
    let arrived = Arc::new(Notify::new());
    let tell = Arc::clone(&arrived);
    site.github.before_each(move |_, seen| {
        (seen.index == index).then(|| {
            tell.notify_one();
            ResponseTemplate::new(500).set_delay(Duration::from_secs(3600))
        })
    });
    arrived
}

#[tokio::test]
async fn a_backfill_that_fails_at_any_request_resumes_to_the_same_rows() {
    let mut site = busy_site().await;
    let requests = site.sync().await.requests;
    let unbroken = site.rows().await;
    for index in 0..requests as usize {
        site.start_afresh();
        site.github.before_each(move |_, seen| (seen.index == index).then(|| refusal(400, "Cut")));
        assert!(site.error().await.contains("Cut"));
        site.sync().await;
        assert_eq!(site.rows().await, unbroken, "cut at request {index}");
    }
}

#[tokio::test]
async fn a_backfill_that_is_killed_goes_on_from_its_checkpoint() {
    let mut site = busy_site().await;
    site.options.requests_per_checkpoint = 2;
    let requests = site.sync().await.requests;
    let unbroken = site.rows().await;

    site.start_afresh();
    let arrived = hang_at(&site, 7);
    tokio::select! {
        done = site.try_sync() => panic!("it ended: {done:?}"),
        () = arrived.notified() => {}
    }
    let state = site.state().await;
    assert!(state.synced_at.is_none() && named(&state.skipped).starts_with("files:unfinished"));
    assert!(site.sync().await.requests < requests);
    assert_eq!(site.rows().await, unbroken);
}

#[tokio::test]
async fn an_ingest_passes_while_a_sync_waits_on_the_network() {
    let repo = Repo::with_releases(&[]);
    let mut site = busy_site().await.beside(&repo);
    site.options.requests_per_checkpoint = 1;
    let arrived = hang_at(&site, 3);
    let ingest = async {
        arrived.notified().await;
        assert!(!Lake::at(repo.lake()).unwrap().has_unfinished_writer("tool"));
        repo.ingest().await
    };
    tokio::select! {
        done = site.try_sync() => panic!("it ended: {done:?}"),
        summary = ingest => assert_eq!(summary.commits, 1),
    }
    assert_eq!(site.sync().await.prs, 56);
    assert_eq!(site.sql("SELECT title FROM pr_history").await, "Start");
}

#[tokio::test]
async fn of_two_syncs_at_once_only_one_commits() {
    let site = Site::with([pr(1, "open", 1)]).await;
    let (one, other) = tokio::join!(site.try_sync(), site.try_sync());
    let errors: Vec<String> =
        [one, other].into_iter().filter_map(|done| Some(done.err()?.to_string())).collect();
    assert_eq!(
        errors,
        ["another writer changed tool meanwhile, so nothing was committed; run the command again"]
    );
    assert_eq!(site.sql("SELECT number FROM gh_items").await, "1");
}

#[tokio::test]
async fn a_sync_can_run_as_a_task() {
    let site = Site::with([pr(1, "open", 1)]).await;
    assert_eq!(tokio::spawn(async move { site.sync().await.prs }).await.unwrap(), 1);
}
