//! What GitHub's records change in the backport ops.

use serde_json::json;

use super::Site;
use super::fake::*;
use super::history::{original, rebased};
use crate::support::{Repo, causes, division_fix, index_fix, lines, overflow_fix};

#[tokio::test]
async fn an_open_backport_is_pending_by_its_record_or_by_its_commits() {
    let repo = Repo::with_releases(&["1.x", "2.x", "3.x", "4.x"]);
    let fix = repo.squash_pr(7, "Saturate", [overflow_fix()]);
    let into = |number, base: &str| Item { base: base.into(), ..pr(number, "open", 1) };
    let site = Site::with([
        Item { body: "Backport of #7".into(), ..into(10, "4.x") },
        Item { commits: vec![original(&repo, &fix)], ..into(11, "3.x") },
        Item { body: format!("(cherry picked from commit {fix})"), ..into(12, "2.x") },
        Item { body: "Unlike #7, this is new".into(), ..into(13, "1.x") },
    ])
    .await
    .beside(&repo);
    repo.ingest().await;
    site.sync().await;
    assert_eq!(
        lines(&repo.gap_rows(7).await, "branch verdict backport_pr"),
        "4.x pending 10\n3.x pending 11\n2.x pending 12\n1.x gap -"
    );

    site.github.state().world.update(10, |pr| pr.state = "closed");
    site.sync().await;
    let answer = repo.try_op("backport_gap", json!({"pr": 7, "branch": "4.x"})).await.unwrap();
    assert_eq!(
        (lines(&answer.rows().unwrap(), "verdict").as_str(), answer.parts[0].skipped.len()),
        ("gap", 0)
    );

    site.github.before_each(|_, _| Some(refusal(503, "Down")));
    site.try_sync().await.unwrap_err();
    assert_eq!(
        causes(&repo.try_op("backport_gap", json!({"pr": 7})).await.unwrap(), "github"),
        "tracker_unavailable"
    );
}

#[tokio::test]
async fn a_label_asks_for_all_branches_or_for_those_that_it_names() {
    let repo = Repo::with_releases(&["release/1.7", "release/2.0", "stable"]);
    let edits = [
        vec![overflow_fix()],
        vec![division_fix()],
        vec![index_fix()],
        vec![crate::support::add("src/a.rs", "fn a() {}\n")],
    ];
    let labels = ["needs backport", "backport release/2.0", "backport stable", "backported"];
    let merged = edits.into_iter().zip(labels).zip(1..).map(|((edits, label), number)| Item {
        labels: vec![label],
        merge_sha: repo.squash_pr(number, "Work", edits),
        ..pr(number.into(), "merged", 1)
    });
    let site = Site::with(merged.collect::<Vec<_>>()).await.beside(&repo);
    repo.ingest().await;
    site.sync().await;
    let wanted = "SELECT pr_number, string_agg(branch, ' ' ORDER BY branch) AS branches FROM backport_gaps(scope => 'wanted') GROUP BY 1 ORDER BY 1";
    assert_eq!(repo.sql(wanted).await, "1 release/1.7 release/2.0 stable\n2 release/2.0 stable\n3 stable");
}

#[tokio::test]
async fn a_rebase_merge_is_backported_only_when_all_its_commits_are() {
    let repo = Repo::with_releases(&["1.x", "2.x", "3.x", "4.x"]);
    let shas = [
        repo.commit("main", "Fix overflow", [overflow_fix()]),
        repo.commit("main", "Fix indexing", [index_fix()]),
    ];
    repo.cherry_pick("2.x", &shas[1]);
    shas.iter().for_each(|sha| drop(repo.cherry_pick("3.x", sha)));
    repo.commit("4.x", "Squashed", [overflow_fix(), index_fix()]);
    let site = Site::with([rebased(&repo, 7, &shas)]).await.beside(&repo);
    repo.ingest().await;
    site.sync().await;

    let rows = repo.gap_rows(7).await;
    assert_eq!(
        lines(&rows, "branch verdict reason"),
        "4.x covered same_patch\n3.x covered backported\n2.x gap partial\n1.x gap fix_absent"
    );
    for row in &rows[2..] {
        let command: Vec<&str> = row["cherry_pick"].as_str().unwrap().split(' ').skip(1).collect();
        repo.on(row["branch"].as_str().unwrap(), &command);
    }
    assert_eq!(lines(&repo.gap_rows(7).await, "verdict"), ["covered"; 4].join("\n"));
}
