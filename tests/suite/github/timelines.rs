//! Reviews, conversations and events, by both APIs.

use chrono::TimeDelta;
use prlake::datasets::lake::{Lake, Partition, Writer};
use prlake::datasets::tables::{Build, ForgeItem};

use super::fake::*;
use super::{Site, named};

/// It happens this many hours after the item was opened.
pub fn event(
    item: &Item,
    hours: i64,
    kind: &'static str,
    actor: &'static str,
    detail: Option<&'static str>,
) -> Event {
    Event { kind, actor: Some(actor), detail, at: item.created_at + TimeDelta::hours(hours) }
}

fn reviewed() -> Item {
    let item = pr(5, "merged", 9);
    let timeline = vec![
        event(&item, 1, "labeled", "triage[bot]", Some("bug")),
        event(&item, 2, "ready_for_review", "ann", None),
        event(&item, 3, "review_requested", "ann", Some("bob")),
        event(&item, 4, "review_requested", "ann", None),
        event(&item, 5, "subscribed", "bob", None),
        event(&item, 6, "commented", "ci-robot", None),
        Event { actor: None, ..event(&item, 7, "reviewed", "", Some("changes_requested")) },
        event(&item, 8, "reviewed", "bob", Some("approved")),
        event(&item, 9, "reviewed", "ann", Some("pending")),
        event(&item, 10, "merged", "cy", None),
    ];
    Item { timeline, updated_at: item.created_at + TimeDelta::hours(10), ..item }
}

#[tokio::test]
async fn both_apis_give_the_same_reviews_comments_and_events() {
    let mut rows = Vec::new();
    for site in [Site::with([reviewed()]).await, Site::with([reviewed()]).await.anonymous()] {
        site.sync().await;
        let reviews =
            site.sql("SELECT pr_number, id, author, state FROM gh_reviews ORDER BY submitted_at").await;
        assert_eq!(reviews, "5 3000005006 - changes_requested\n5 3000005007 bob approved");
        assert_eq!(
            site.sql("SELECT author, is_bot, body, url FROM gh_comments").await,
            "ci-robot true Why? https://github.test/comment"
        );
        assert_eq!(
            site.sql("SELECT kind, actor, is_bot, label, reviewer FROM gh_events ORDER BY created_at").await,
            "labeled triage[bot] true bug -\nready_for_review ann false - -\nreview_requested ann false - bob\n\
             review_requested ann false - -\nmerged cy false - -"
        );
        let merge = "SELECT merged_by, to_unixtime(merged_at) - to_unixtime(created_at) AS seconds, is_timeline_read FROM gh_items";
        assert_eq!(site.sql(merge).await, "cy 36000 true");
        rows.push(site.rows_of(&["gh_reviews", "gh_comments", "gh_events"]).await);
    }
    assert_eq!(rows[0], rows[1]);
}

#[tokio::test]
async fn a_long_timeline_is_read_to_its_end_and_again_when_its_pull_request_changes() {
    let item = pr(1, "open", 40);
    let timeline = (0..250).map(|hour| event(&item, hour, "commented", "bob", None)).collect();
    let items = [Item { timeline, ..item }, reviewed()];
    for mut site in [Site::with(items.clone()).await, Site::with(items).await.anonymous()] {
        site.sync().await;
        let count = "SELECT count(*) AS n FROM gh_comments WHERE pr_number = 1";
        assert_eq!(site.sql(count).await, "250");

        site.github.state().world.update(1, |item| item.timeline.truncate(3));
        site.sync().await;
        assert_eq!(site.sql(count).await, "3");
        site.assert_as_if_fresh().await;
    }
}

#[tokio::test]
async fn a_timeline_that_github_withholds_is_named_and_tried_again() {
    let site = Site::with([reviewed()]).await.anonymous();
    site.github.before_each(|_, seen| seen.route.contains("/timeline").then(|| refusal(404, "Not Found")));
    assert_eq!(named(&site.sync().await.skipped), "linked_issues:no_token timelines:not_listed");
    assert_eq!(site.sql("SELECT is_timeline_read, merged_by FROM gh_items").await, "false -");

    site.github.behave();
    assert_eq!(named(&site.sync().await.skipped), "linked_issues:no_token");
    assert_eq!(site.sql("SELECT is_timeline_read, merged_by FROM gh_items").await, "true cy");
}

#[tokio::test]
async fn a_run_has_its_end_its_attempt_and_its_pull_request() {
    let site = Site::with([reviewed()]).await;
    let of_pull = Run { sha: commit(5).sha, event: "pull_request", ..run(1, 8) };
    let pushed = Run { sha: commit(5).sha, conclusion: None, ..run(2, 1) };
    site.github.state().world.runs = vec![of_pull, pushed];
    site.sync().await;
    let runs =
        "SELECT id, pr_number, attempt, to_unixtime(ended_at) - to_unixtime(attempt_started_at) AS seconds
        FROM builds ORDER BY 1";
    assert_eq!(site.sql(runs).await, "1 5 2 600\n2 - 2 -");
}

/// Leaves the lake as a release that read none of this would have.
async fn forget_the_later_facts(site: &Site) {
    let (lake, runtime) = (Lake::at(&site.lake).unwrap(), tokio::runtime::Handle::current());
    let write = move || {
        let mut writer = Writer::begin(&lake, "tool", runtime, &|_| ())?;
        let (items, builds) = (writer.rows::<ForgeItem>()?, writer.rows::<Build>()?);
        writer.replace(&[(Partition::default(), items)].into())?;
        writer.replace(&[(Partition::default(), builds)].into())?;
        writer
            .state
            .tables
            .retain(|name, _| !["gh_reviews", "gh_comments", "gh_events"].contains(&name.as_str()));
        writer.state.forge.as_mut().unwrap().cursors.facts_version = 0;
        writer.commit()
    };
    tokio::task::spawn_blocking(write).await.unwrap().unwrap();
}

#[tokio::test]
async fn the_lake_of_an_earlier_release_gains_the_facts_at_its_next_sync() {
    for site in [Site::with([reviewed()]).await, Site::with([reviewed()]).await.anonymous()] {
        site.github.state().world.runs = vec![run(1, 8)];
        site.sync().await;
        let rows = site.rows().await;
        forget_the_later_facts(&site).await;
        assert_eq!(
            site.sql("SELECT merged_at, (SELECT max(attempt) FROM builds) AS attempt FROM gh_items").await,
            "- -"
        );
        assert_eq!(
            site.sql("SELECT status, cause FROM coverage WHERE table_name = 'gh_reviews'").await,
            "unread earlier_release"
        );

        site.sync().await;
        assert_eq!(site.rows().await, rows);
    }
}
