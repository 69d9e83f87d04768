//! The `history` op.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_file_is_followed_across_renames_and_not_into_a_later_namesake() {
    let repo = Repo::with_releases(&["1.x"]);
    let fix = repo.squash_pr(2, "Fix overflow", [overflow_fix()]);
    repo.tag("main", "v2.0.0");
    repo.squash_pr(3, "Move", [rename("src/sum.rs", "core/math.rs")]);
    repo.squash_pr(4, "Reuse the name", [add("src/sum.rs", "fn other() {}\n")]);
    repo.squash_pr(5, "Fix indexing", [index_fix().at("core/math.rs")]);
    repo.commit("1.x", &format!("Port (#6)\n\n(cherry picked from commit {fix})"), [overflow_fix()]);

    let rows = repo.op("history", json!({"path": "./core/math.rs"})).await;
    insta::assert_snapshot!(lines(&rows, "pr_number path status first_release"), @r"
    5 core/math.rs modified -
    3 core/math.rs renamed -
    2 src/sum.rs modified v2.0.0
    - src/sum.rs added v2.0.0
    ");
    for (arguments, numbers) in [
        (json!({"path": "core/math.rs", "limit": 1}), "5"),
        (json!({"path": "core/"}), "5\n3"),
        (json!({"path": "src/sum.rs", "branch": "1.x"}), "6\n-"),
        (json!({"pr": [2, "#4"]}), "4\n2"),
    ] {
        assert_eq!(lines(&repo.op("history", arguments).await, "pr_number"), numbers);
    }
}

#[tokio::test]
async fn an_answer_says_what_it_did_not_find_or_read() {
    let repo = Repo::with_releases(&[]);
    repo.wait_days(10);
    repo.squash_pr(2, "Fix overflow", [overflow_fix()]);
    repo.ingest_with(|options| options.since = "2025-01-05T00:00:00Z".parse().ok()).await;

    let answer = repo.try_op("history", json!({"path": "it's'; --"})).await.unwrap();
    assert_eq!((answer.items.num_rows(), answer.epistemic()), (0, prlake::Epistemic::LowerBound));
    assert!(answer.parts[0].notes[0].starts_with("No change on main touched \"it's'; --\"."));
    assert_eq!(answer.parts[0].skipped[0].cause, "diff_unread");
}
