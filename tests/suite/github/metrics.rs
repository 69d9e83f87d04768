//! The tables of metrics, and what a query says about rows that were not read.

use chrono::{Datelike, TimeDelta};
use prlake::Epistemic;
use serde_json::json;

use super::Site;
use super::fake::*;
use super::history::original;
use super::timelines::event;
use crate::support::{Repo, add, causes, index_fix, lines, overflow_fix};

type Step = (i64, &'static str, &'static str, Option<&'static str>);

/// Ann's, opened on a Monday some weeks ago, and ended after `hours`.
fn pull(number: i64, state: &'static str, hours: i64, steps: &[Step]) -> Item {
    let day = days_ago(40).date_naive();
    let monday = day - TimeDelta::days(day.weekday().num_days_from_monday().into());
    let created_at = monday.and_hms_opt(1, 0, 0).unwrap().and_utc();
    let item = Item { created_at, updated_at: created_at + TimeDelta::hours(hours), ..pr(number, state, 0) };
    let timeline =
        steps.iter().map(|&(hours, kind, actor, detail)| event(&item, hours, kind, actor, detail)).collect();
    Item { timeline, ..item }
}

fn project() -> Vec<Item> {
    let (approved, commented) = (Some("approved"), Some("commented"));
    let noise = [
        (1, "reviewed", "ann", commented),
        (1, "reviewed", "lint[bot]", approved),
        (1, "commented", "ci-robot", None),
    ];
    let reviews = [
        (2, "ready_for_review", "ann", None),
        (3, "commented", "cy", None),
        (5, "reviewed", "bob", Some("changes_requested")),
        (12, "reviewed", "bob", approved),
        (13, "reviewed", "cy", approved),
    ];
    vec![
        pull(1, "merged", 20, &[&noise[..], &reviews].concat()),
        pull(2, "merged", 10, &noise),
        pull(3, "merged", 30, &[(4, "reviewed", "bob", Some("dismissed")), (31, "reviewed", "cy", approved)]),
        Item { is_draft: true, ..pull(4, "open", 1, &[]) },
        pull(5, "closed", 2, &[(1, "convert_to_draft", "ann", None)]),
        Item { author: Some("updater[bot]"), ..pull(6, "merged", 1, &[]) },
        Item { base: "1.x".into(), head: "backport-1-to-1.x".into(), ..pull(7, "merged", 1, &[]) },
    ]
}

#[tokio::test]
async fn a_review_is_one_by_another_person_and_the_parts_add_up_to_the_lead_time() {
    for has_token in [true, false] {
        let repo = Repo::with_releases(&["1.x"]);
        let site = Site::with(project()).await.beside(&repo);
        if has_token { site } else { site.anonymous() }.sync().await;

        let times = "SELECT pr_number, hours_to_first_review, lead_hours, draft_hours, waiting_hours, review_hours, approved_hours,
            is_merged_without_approval, reviews, reviewers, approvers, ready_at IS NULL AS is_unready
            FROM pr_metrics WHERE pr_number < 6 ORDER BY 1";
        let expected = [
            r#"1 5.0 20.0 2.0 3.0 7.0 8.0 false 3 ["bob","cy"] ["bob","cy"] false"#,
            "2 - 10.0 0.0 10.0 0.0 0.0 true 0 [] [] false",
            r#"3 4.0 30.0 0.0 4.0 26.0 0.0 true 2 ["bob","cy"] [] false"#,
            "4 - - - - - - - 0 [] [] true",
            "5 - - - - - - - 0 [] [] false",
        ];
        assert_eq!(repo.sql(times).await, expected.join("\n"));
        let load = "SELECT reviewer, count(*) AS pulls, sum(reviews) AS reviews FROM pr_reviewers GROUP BY 1 ORDER BY 1";
        assert_eq!(repo.sql(load).await, "bob 2 3\ncy 2 2");
        let weeks = "SELECT base_branch, opened, merged, closed_unmerged, merged_without_approval, authors, first_reviewed,
            median_hours_to_first_review, median_lead_hours, backports_merged, merged_by_bot_authors FROM weekly_metrics ORDER BY 1";
        assert_eq!(repo.sql(weeks).await, "1.x 0 0 0 0 0 0 - - 1 0\nmain 5 3 1 2 1 2 4.5 20.0 0 1");
    }
}

#[tokio::test]
async fn what_was_not_read_is_null_and_a_query_on_it_is_not_exact() {
    let repo = Repo::with_releases(&[]);
    repo.squash_pr(1, "Fix overflow", [overflow_fix()]);
    repo.tag("main", "v1.0.0");
    let row =
        "SELECT state, author, first_release, hours_to_release, additions, lead_hours, reviews, reviewers,
        is_merged_without_approval FROM pr_metrics WHERE pr_number = 1";
    assert_eq!(repo.sql(row).await, "merged Dev v1.0.0 1.0 1 - - - -");
    assert_eq!(
        repo.sql("SELECT merged, opened, merged_without_approval, first_reviewed FROM weekly_metrics").await,
        "1 - - -"
    );

    let says = async |query: &str, table: &str| {
        let answer = repo.engine().sql(query).await.unwrap();
        assert_eq!(
            answer.parts.iter().all(|part| part.epistemic == Epistemic::Exact),
            answer.parts.iter().all(|part| part.skipped.is_empty())
        );
        let stored = repo.sql(&format!("SELECT status FROM coverage WHERE table_name = '{table}'")).await;
        let skipped =
            answer.parts.iter().flat_map(|part| &part.skipped).filter(|skipped| skipped.leg == table);
        format!("{stored} {}", skipped.map(|skipped| skipped.cause.as_str()).collect::<String>())
    };
    let count = "SELECT count(*) FROM commits WHERE sha NOT IN (SELECT commit_sha FROM gh_reviews)";
    assert_eq!(says(count, "gh_reviews").await, "unread no_forge_data");
    assert_eq!(says("SELECT * FROM pr_metrics", "pr_metrics").await, "partial no_forge_data");
    assert_eq!(says("SELECT * FROM hunks", "hunks").await, "complete ");

    let site = Site::with(project()).await.beside(&repo).anonymous();
    site.github.state().allowance = Some(12);
    site.sync().await;
    let unread = "SELECT count(*) FILTER (WHERE NOT is_review_read) > 0 AS some, count(reviews) FILTER (WHERE NOT is_review_read) AS told
        FROM pr_metrics";
    assert_eq!(repo.sql(unread).await, "true 0");
    assert_eq!(
        repo.sql("SELECT count(merged_without_approval) AS n FROM weekly_metrics WHERE merged > 0").await,
        "0"
    );
    assert_eq!(says(count, "gh_reviews").await, "partial no_token");

    site.github.state().allowance = None;
    site.sync().await;
    assert_eq!(says("SELECT * FROM pr_metrics", "pr_metrics").await, "partial out_of_date");
    assert_eq!(says("SELECT * FROM pr_metrics", "pr_metrics").await, "partial period");
}

#[tokio::test]
async fn a_number_alone_joins_no_pull_request_to_a_change() {
    let repo = Repo::with_releases(&[]);
    let by_hand = repo.merge_pr("main", 7, "topic", "Fix overflow", [overflow_fix()]);
    repo.merge_pr("main", 8, "old", "From before the project moved", [index_fix()]);
    repo.commit("main", "Tidy\n\nCloses #9", [add("a.c", "a\n")]);
    let site = Site::with([
        Item { commits: vec![original(&repo, &by_hand[0])], ..pr(7, "merged", 1) },
        pr(8, "closed", 1),
        pr(9, "open", 1),
    ]);
    site.await.beside(&repo).sync().await;
    let changes = "SELECT pr_number, title, author_login FROM pr_history WHERE ordinal > 0 ORDER BY ordinal";
    assert_eq!(repo.sql(changes).await, "7 Item 7 ann\n- From before the project moved -\n- Tidy -");
    let joined = "SELECT pr_number, state, merge_sha IS NOT NULL AS is_joined FROM pr_metrics ORDER BY 1";
    assert_eq!(repo.sql(joined).await, "7 merged true\n8 closed false\n9 open false");
}

#[tokio::test]
async fn a_merged_pull_request_that_the_clone_lacks_counts_and_the_clone_is_said_to_be_behind() {
    let repo = Repo::with_releases(&[]);
    let title = "Saturate the running total in place of an overflow";
    let merged = Item { title: title.into(), files: vec!["src/sum.rs".into()], ..pr(7, "merged", 1) };
    let site = Site::with([merged]).await.beside(&repo);
    site.sync().await;
    let question = json!({ "title": title, "path": ["src/sum.rs"] });
    let answer = repo.try_op("pr_check", question.clone()).await.unwrap();
    assert_eq!(lines(&answer.rows().unwrap()[..1], "pr_number state"), "7 merged");
    assert_eq!(causes(&answer, "code_of_merged_pull_requests"), "clone_behind");

    let merge_sha = repo.squash_pr(7, title, [overflow_fix()]);
    site.github.state().world.update(7, |item| item.merge_sha = merge_sha);
    site.sync().await;
    let answer = repo.try_op("pr_check", question).await.unwrap();
    assert_eq!(lines(&answer.rows().unwrap(), "pr_number").matches('7').count(), 1);
    assert_eq!(causes(&answer, "code_of_merged_pull_requests"), "");
}

#[tokio::test]
async fn a_login_is_joined_to_its_addresses_and_gives_them_its_team() {
    let repo = Repo::with_releases(&[]);
    repo.commit("main", "Add teams", [add(".prlake/teams.csv", "team,person\nCore,@Ann\n")]);
    let merge_sha = repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    let commits = vec![Commit { author: Some(("Dev@example.org", "ann")), ..commit(7) }];
    Site::with([Item { commits, merge_sha, ..pr(7, "merged", 1) }]).await.beside(&repo).sync().await;
    assert_eq!(
        repo.sql("SELECT name, email, login, login_basis, team FROM people").await,
        "Dev dev@example.org ann github Core"
    );
    assert_eq!(repo.sql("SELECT author, author_login, team FROM pr_metrics").await, "Dev ann Core");
}

#[tokio::test]
async fn a_pull_request_that_landed_inside_another_s_merge_is_released_with_it() {
    let repo = Repo::with_releases(&[]);
    let shas = repo.merge_pr("main", 8, "stack", "Fix arithmetic", [overflow_fix(), index_fix()]);
    repo.tag("main", "v1.0.0");
    let own =
        |count| shas[..count].iter().map(|sha| Commit { sha: sha.clone(), ..original(&repo, sha) }).collect();
    let lower = Item { commits: own(1), ..pr(7, "merged", 1) };
    let upper = Item { commits: own(2), merge_sha: shas[2].clone(), ..pr(8, "merged", 1) };
    Site::with([lower, upper]).await.beside(&repo).sync().await;
    let rows =
        "SELECT pr_number, merge_sha IS NOT NULL AS is_joined, first_release FROM pr_metrics ORDER BY 1";
    assert_eq!(repo.sql(rows).await, "7 false v1.0.0\n8 true v1.0.0");
}
