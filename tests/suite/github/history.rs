//! What the forge adds to the tables that git fills.

use chrono::DateTime;

use super::Site;
use super::fake::*;
use crate::support::{Repo, add, division_fix, index_fix, overflow_fix};

const FROM_GIT: [&str; 5] = ["pr_history", "commits", "links", "file_changes", "hunks"];

/// A commit as the pull request had it, before a rebase gave it another id.
pub fn original(repo: &Repo, sha: &str) -> Commit {
    let shown = repo.git(&["show", "--no-patch", "--format=%at %B", sha]);
    let (seconds, message) = shown.split_once(' ').unwrap();
    let authored_at = DateTime::from_timestamp(seconds.parse().unwrap(), 0).unwrap();
    Commit { sha: sha.chars().rev().collect(), message: message.into(), authored_at, author: None }
}

pub fn rebased(repo: &Repo, number: i64, shas: &[String]) -> Item {
    let commits = shas.iter().map(|sha| original(repo, sha)).collect();
    Item { commits, merge_sha: shas.last().unwrap().clone(), ..pr(number, "merged", 1) }
}

#[tokio::test]
async fn a_change_takes_its_pull_request_s_words_and_keeps_git_s_author() {
    let repo = Repo::with_releases(&[]);
    let merge_sha = repo.commit("main", "wip (#3)\n\nFixes #2", [overflow_fix()]);
    let pushed = repo.commit("main", "Pushed by hand\n\nCloses #8", [index_fix()]);
    let fix = Item {
        title: "Fix overflow".into(),
        body: "Resolves #3 <!-- Fixes #99 -->".into(),
        labels: vec!["bug"],
        closes: vec![(NAME, 4)],
        merge_sha,
        ..pr(7, "merged", 1)
    };
    let site = Site::with([
        fix,
        Item { labels: vec!["docs"], commits: vec![original(&repo, &pushed)], ..pr(8, "closed", 1) },
    ])
    .await
    .beside(&repo);
    repo.ingest().await;
    site.sync().await;

    let summary = repo.ingest().await;
    assert_eq!((summary.is_changed, summary.diffs_read), (true, 0));
    let changes =
        "SELECT pr_number, title, body, labels, linked_issues, author, author_login, base_branch, head_branch
        FROM pr_history WHERE ordinal > 0 ORDER BY ordinal";
    insta::assert_snapshot!(repo.sql(changes).await, @r#"
    7 Fix overflow Resolves #3 <!-- Fixes #99 --> ["bug"] [2,3,4] Dev ann main topic-7
    8 Item 8 Closes #8 ["docs"] [] Dev ann main topic-8
    "#);

    site.sync().await;
    assert!(!repo.ingest().await.is_changed);
    site.github.state().world.update(7, |pr| pr.labels.push("security"));
    site.sync().await;
    assert_eq!(repo.sql("SELECT labels FROM pr_history WHERE pr_number = 7").await, r#"["bug","security"]"#);
}

#[tokio::test]
async fn a_rebase_merge_becomes_one_change_and_incremental_equals_fresh() {
    let repo = Repo::with_releases(&[]);
    repo.commit("main", "Before", [add("before.c", "a\n")]);
    let shas = [
        repo.commit("main", "Fix overflow", [overflow_fix(), add("scratch.c", "b\n")]),
        repo.commit("main", "Fix indexing", [index_fix()]),
        repo.on("main", &["commit", "--allow-empty", "--message", "Empty"]),
        repo.commit("main", "Add notes", [add("notes.md", "c\n")]),
    ];
    let mut item = rebased(&repo, 7, &shas);
    // A rebase leaves out a merge of the base branch.
    item.commits.insert(1, commit(1));
    let mut site = Site::with([item]).await.beside(&repo);
    repo.ingest().await;
    let patch_ids = site.sql("SELECT sha, patch_id FROM commits ORDER BY 1").await;
    site.sync().await;
    assert_eq!(repo.ingest().await.diffs_read, 1);

    let changes = "SELECT pr_number, commit_count, files, first_sha, range_patch_id IS NOT NULL AS has_id
        FROM pr_history WHERE ordinal > 0 ORDER BY ordinal";
    let whole = format!(r#"7 4 ["notes.md","scratch.c","src/sum.rs"] {} true"#, shas[0]);
    assert_eq!(site.sql(changes).await, format!("- 1 [\"before.c\"] - false\n{whole}"));
    for (table, count) in [("commits", "4"), ("file_changes", "3")] {
        let query = format!("SELECT count(*) AS n FROM {table} WHERE merge_sha = '{}'", shas[3]);
        assert_eq!(site.sql(&query).await, count);
    }
    assert_eq!(site.sql("SELECT sha, patch_id FROM commits ORDER BY 1").await, patch_ids);

    repo.commit("main", "After", [division_fix()]);
    assert_eq!(repo.ingest().await.diffs_read, 1);
    let incremental = site.rows_of(&FROM_GIT).await;
    std::fs::remove_dir_all(repo.lake()).unwrap();
    site = site.anonymous();
    site.sync().await;
    repo.ingest().await;
    assert_eq!(site.rows_of(&FROM_GIT).await, incremental);
}

#[tokio::test]
async fn a_change_that_gains_or_loses_its_first_commit_is_read_again() {
    let repo = Repo::with_releases(&[]);
    let shas =
        [repo.commit("main", "One", [add("1.c", "1\n")]), repo.commit("main", "Two", [add("2.c", "2\n")])];
    let site = Site::with([rebased(&repo, 7, &shas)]).await.beside(&repo);
    let files = "SELECT path, count(*) OVER (PARTITION BY merge_sha) AS n FROM file_changes WHERE path LIKE '%.c' ORDER BY 1";
    site.sync().await;
    assert_eq!(repo.sql(files).await, "1.c 2\n2.c 2");
    site.github.state().world.add([Item { updated_at: now(), ..rebased(&repo, 6, &shas[..1]) }]);
    site.sync().await;
    assert_eq!(repo.sql(files).await, "1.c 1\n2.c 1");
}

#[tokio::test]
async fn a_squash_a_merge_commit_or_a_fast_forward_of_a_branch_swallows_no_neighbour() {
    let repo = Repo::with_releases(&["1.x"]);
    let pushed =
        [repo.commit("main", "Tidy", [add("a.c", "a\n")]), repo.commit("main", "Tidy", [add("b.c", "b\n")])];
    let squash = repo.commit("main", "Tidy", [overflow_fix()]);
    let merged = repo.merge_pr("main", 9, "fixes", "Fix arithmetic", [index_fix(), division_fix()]);
    let tidy = |seed| Commit { message: "Tidy".into(), ..commit(seed) };
    let site = Site::with([
        Item { commits: (1..=3).map(tidy).collect(), merge_sha: squash, ..pr(7, "merged", 1) },
        Item { base: "1.x".into(), head: "main".into(), ..rebased(&repo, 8, &pushed) },
        Item { merge_sha: merged[2].clone(), ..rebased(&repo, 9, &merged[..2]) },
        // Its one commit came in with the other's merge.
        Item { merge_sha: merged[2].clone(), ..rebased(&repo, 5, &merged[..1]) },
    ])
    .await
    .beside(&repo);
    site.sync().await;
    let changes =
        "SELECT pr_number, commit_count, first_sha FROM pr_history WHERE ordinal > 0 ORDER BY ordinal";
    assert_eq!(repo.sql(changes).await, "- 1 -\n- 1 -\n7 1 -\n9 2 -");
}

#[tokio::test]
async fn a_backport_that_only_its_pull_request_records_joins_the_links() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    let fix = [repo.commit("main", "One", [overflow_fix()]), repo.commit("main", "Two", [index_fix()])];
    let backport = |number, base: &str| Item {
        base: base.into(),
        merge_sha: repo.commit(base, "Rewritten by hand", [add("guard.c", base)]),
        ..pr(number, "merged", 1)
    };
    let site = Site::with([
        rebased(&repo, 7, &fix),
        Item { body: "Backport of #7".into(), ..backport(8, "1.x") },
        Item { head: "backport-7-to-2.x".into(), ..backport(9, "2.x") },
    ])
    .await
    .beside(&repo);
    site.sync().await;
    let links = "SELECT branch, kind, target_number, evidence, count(DISTINCT target_sha) AS commits
        FROM links GROUP BY 1, 2, 3, 4 ORDER BY 1";
    assert_eq!(repo.sql(links).await, "1.x backport_of 7 trailer 2\n2.x backport_of 7 head_branch 2");
    assert_eq!(repo.sql("SELECT pr_number, backport_pr FROM backports ORDER BY 2").await, "7 8\n7 9");
}

#[tokio::test]
async fn an_open_backport_makes_a_gap_pending() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    let backport = Item { base: "1.x".into(), title: "[1.x] Fix overflow (#7)".into(), ..pr(8, "open", 1) };
    Site::with([backport]).await.beside(&repo).sync().await;
    assert!(repo.backport_gap(7).await.starts_with("1.x pending"));
}
