//! Later syncs, and a repository that changes while it is read.

use super::Site;
use super::fake::*;

#[tokio::test]
async fn a_refresh_ends_where_a_first_sync_would() {
    let comments = vec![comment(1, 9), comment(2, 9)];
    let mut site = Site::with([
        Item { comments, ..pr(1, "open", 9) },
        Item { comments: vec![comment(3, 9)], ..pr(2, "open", 8) },
        pr(3, "open", 500),
        Item { comments: vec![comment(4, 7)], ..pr(4, "merged", 7) },
        issue(5, 6),
        pr(6, "closed", 600),
    ])
    .await;
    site.github.state().world.runs = vec![Run { conclusion: None, ..run(1, 2) }, run(2, 2)];
    site.sync().await;
    {
        let world = &mut site.github.state().world;
        world.update(1, |pr| {
            pr.comments.remove(0);
            pr.commits.push(commit(11));
            pr.files.push("more.rs".into());
        });
        world.update(2, |pr| (pr.comments, pr.author) = (Vec::new(), None));
        world.update(3, |pr| pr.state = "merged");
        // An edited comment need not date its pull request anew.
        let edited = &mut world.items.get_mut(&4).unwrap().comments[0];
        (edited.body, edited.updated_at) = ("Edited".into(), now());
        world.update(5, |issue| issue.state = "closed");
        world.update(6, |pr| pr.state = "open");
        world.runs[0].conclusion = Some("failure");
        world.runs.push(run(3, 1));
    }
    let summary = site.sync().await;
    assert_eq!((summary.is_changed, summary.items_changed), (true, 5));
    assert_eq!(site.sql("SELECT id, body FROM pr_reviews ORDER BY 1").await, "2 Remark 2\n4 Edited");
    assert_eq!(site.sql("SELECT status FROM builds ORDER BY id").await, "failure\nsuccess\nsuccess");
    site.assert_as_if_fresh().await;
}

#[tokio::test]
async fn a_longer_backfill_extends_the_range_and_a_shorter_one_keeps_it() {
    for is_anonymous in [false, true] {
        let old = Item { comments: vec![comment(1, 200)], ..pr(1, "merged", 200) };
        let site = Site::with([old, issue(2, 200), pr(3, "merged", 10), pr(4, "merged", 500)]).await;
        let mut site = if is_anonymous { site.anonymous() } else { site };
        site.github.state().world.runs = vec![run(1, 200), run(2, 10)];
        for (months, expected) in [(Some(1), 2), (None, 2), (Some(9), 6), (Some(1), 6)] {
            site.options.months = months;
            let summary = site.sync().await;
            assert_eq!(summary.prs + summary.issues + summary.reviews + summary.builds, expected);
            assert_eq!(summary.whole_since.unwrap() < days_ago(200), expected == 6);
        }
        site.options.months = Some(9);
        site.assert_as_if_fresh().await;
    }
}

#[tokio::test]
async fn a_pull_request_that_changes_between_pages_is_not_missed() {
    for is_anonymous in [false, true] {
        let site = Site::with((1..=130).map(|number| pr(number, "closed", 9))).await;
        let site = if is_anonymous { site.anonymous() } else { site };
        let mut pages = 0;
        site.github.before_each(move |world, seen| {
            let is_list = seen.query.contains("UPDATED_AT") || seen.route.contains("direction=desc");
            pages += i32::from(is_list);
            if is_list && pages == 2 {
                world.update(1, |pr| pr.title = "Moved to the top".into());
                world.add([Item { updated_at: now(), ..pr(131, "open", 1) }]);
            }
            None
        });
        site.sync().await;
        assert_eq!(
            site.sql("SELECT count(*) AS n, count(DISTINCT number) AS m FROM gh_items").await,
            "131 131"
        );
        assert_eq!(site.sql("SELECT title FROM gh_items WHERE number = 1").await, "Moved to the top");
    }
}

#[tokio::test]
async fn an_old_open_pull_request_is_not_missed_when_others_close_between_pages() {
    let site = Site::with((1..=205).map(|number| pr(number, "open", 700))).await.anonymous();
    site.github.state().allowance = Some(7);
    site.github.before_each(|world, seen| {
        // The first is on a page that was read, and the second on one that was not.
        if let index @ (2 | 3) = seen.index {
            world.update(if index == 2 { 1 } else { 150 }, |pr| pr.state = "closed");
        }
        None
    });
    site.sync().await;
    assert_eq!(
        site.sql("SELECT state, count(*) AS n FROM gh_items GROUP BY 1 ORDER BY 1").await,
        "closed 2\nopen 203"
    );
    assert!(site.state().await.are_open_prs_whole);
}

#[tokio::test]
async fn rows_that_are_deleted_between_pages_hide_no_others() {
    let site = Site::with((1..=150).map(|number| issue(number, 9))).await;
    site.github.state().world.runs = (1..=150).map(|id| run(id, 9)).collect();
    let (mut issue_pages, mut run_pages) = (0, 0);
    site.github.before_each(move |world, seen| {
        issue_pages += i32::from(seen.route.contains("/issues"));
        run_pages += i32::from(seen.route.contains("/runs"));
        world.items.retain(|&number, _| issue_pages < 2 || number > 20);
        world.runs.retain(|run| run_pages < 2 || run.id < 130);
        None
    });
    let summary = site.sync().await;
    assert_eq!((summary.issues, summary.builds), (150, 150));
}

#[tokio::test]
async fn a_pull_request_that_github_removed_leaves_the_lake() {
    let mut site = Site::with(
        (1..=3).map(|number| Item { comments: vec![comment(number, 9)], ..pr(number, "open", 9) }),
    )
    .await;
    site.github.before_each(|world, seen| {
        world.items.retain(|&number, _| number != 3 || !seen.query.contains("pr3:"));
        None
    });
    assert_eq!(site.sync().await.prs, 2);
    site.github.state().world.items.remove(&2);
    assert_eq!(site.sync().await.prs, 1);
    assert!(site.state().await.are_open_prs_whole);
    site.assert_as_if_fresh().await;
}

#[tokio::test]
async fn a_renamed_repository_is_followed_and_another_under_its_name_is_refused() {
    let mut site = Site::with([pr(1, "open", 9)]).await;
    site.sync().await;
    site.github.state().world.rename("newco/gadget");
    site.github.state().world.add([Item {
        updated_at: now(),
        closes: vec![("newco/gadget", 9)],
        ..pr(2, "open", 1)
    }]);
    assert_eq!(site.sync().await.slug.to_string(), "github.com/newco/gadget");
    assert_eq!(site.sql("SELECT linked_issues FROM gh_items WHERE number = 2").await, "[9]");

    site.options.slug = None;
    site.github.take_log();
    site.sync().await;
    assert!(site.github.take_log().iter().all(|seen| !seen.route.contains("acme")));

    site.github.state().world.id += 1;
    assert_eq!(
        site.error().await,
        "the lake's tool was read from github.com/newco/gadget, which is another repository; \
         choose a name for this one with --name"
    );
}
