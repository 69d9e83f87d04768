//! `symbol_history`, and `history` by symbol.

use prlake::datasets::tables::Review;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_function_is_followed_through_edits_reverts_renames_and_a_move() {
    let repo = Repo::with_releases(&[]);
    let fix = repo.squash_pr(2, "Fix division\n\nFixes #20", [division_fix()]);
    repo.squash_pr(3, "Fix its neighbours", [overflow_fix(), index_fix()]);
    let revert = repo.revert("main", &fix);
    repo.revert("main", &revert);
    repo.squash_pr(4, "Rename the file", [rename("src/sum.rs", "src/math.rs")]);
    repo.squash_pr(5, "Rename the function", [edit("src/math.rs", "fn average", "fn mean")]);
    repo.squash_pr(6, "Indent", [edit("src/math.rs", "    trace_division", "        trace_division")]);
    let text = std::fs::read_to_string(repo.path().join("src/math.rs")).unwrap();
    let mean = &text[text.find("fn mean").unwrap()..text.find("fn largest").unwrap()];
    repo.squash_pr(
        7,
        "Split",
        [edit("src/math.rs", mean, ""), add("src/stats.rs", format!("use crate::math::*;\n\n{mean}"))],
    );
    let bot = Review { is_bot: true, ..review(2, 14, "Coverage fell") };
    repo.put(vec![review(2, 14, "Why zero?"), review(2, 3, "On another function"), bot]).await;
    repo.put(vec![issue(20, "Crash on no items")]).await;

    let rows = repo.op("symbol_history", json!({"symbol": "mean"})).await;
    insta::assert_snapshot!(lines(&rows, "pr_number edit path start_line end_line marks"), @r#"
    7 moved src/stats.rs 3 8 -
    6 reformatted src/math.rs 10 15 -
    5 edited src/math.rs 10 15 -
    - edited src/sum.rs 10 15 ["reland","revert"]
    - edited src/sum.rs 10 15 ["revert","reverted"]
    2 edited src/sum.rs 10 15 ["relanded","reverted"]
    - added src/sum.rs 10 15 -
    "#);
    assert_eq!(lines(rows[5]["reviews"].as_array().unwrap(), "author body"), "bob Why zero?");
    assert_eq!(lines(rows[5]["issues"].as_array().unwrap(), "key title"), "20 Crash on no items");
    assert!(
        repo.run(&["symbol-history", "--symbol", "mean"]).ok().contains("bob on src/sum.rs:14: Why zero?")
    );
}

#[tokio::test]
async fn a_symbol_is_a_name_or_an_id_on_any_branch_and_may_be_gone() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(2, "Fix overflow", [overflow_fix()]);
    repo.squash_pr(3, "Add a namesake", [add("src/cart.rs", "impl Cart {\n    fn total(&self) {}\n}\n")]);
    repo.squash_pr(4, "Fix indexing", [index_fix()]);
    repo.squash_pr(5, "Rename", [edit("src/sum.rs", "fn largest", "fn greatest")]);

    for (arguments, numbers) in [
        (json!({"symbol": "total"}), "3\n2\n-"),
        (json!({"symbol": "Cart::total"}), "3"),
        (json!({"symbol": "src/sum.rs::total"}), "2\n-"),
        (json!({"symbol": "total", "path": "src/cart.rs"}), "3"),
        (json!({"symbol": "total", "branch": "1.x"}), "-"),
        (json!({"symbol": "largest"}), "5\n4"),
    ] {
        assert_eq!(lines(&repo.op("history", arguments.clone()).await, "pr_number"), numbers, "{arguments}");
    }
    assert_eq!(
        repo.try_op("symbol_history", json!({"symbol": "total"})).await.unwrap_err().to_string(),
        "2 definitions are named \"total\"; give one id, such as src/cart.rs::Cart.total, src/sum.rs::total"
    );
}

#[tokio::test]
async fn a_trail_that_ends_at_an_unread_diff_is_a_lower_bound() {
    let repo = Repo::with_releases(&[]);
    repo.wait_days(10);
    repo.squash_pr(2, "Fix overflow", [overflow_fix()]);
    repo.ingest_with(|options| options.since = "2025-01-05T00:00:00Z".parse().ok()).await;

    let answer = repo.try_op("symbol_history", json!({"symbol": "total"})).await.unwrap();
    assert_eq!((answer.items.num_rows(), answer.epistemic()), (1, prlake::Epistemic::LowerBound));
    assert_eq!(causes(&answer, "older_changes"), "trail_lost");
}

#[tokio::test]
async fn history_has_up_to_three_comments_by_people_on_that_file() {
    let repo = Repo::with_releases(&[]);
    repo.squash_pr(2, "Fix overflow", [overflow_fix()]);
    let others = [
        Review { is_bot: true, ..review(2, 1, "Bot") },
        Review { path: "b.rs".into(), ..review(2, 1, "Other") },
    ];
    repo.put(others.into_iter().chain((2..7).map(|line| review(2, line, "Hm"))).collect()).await;

    let rows = repo.op("history", json!({"path": "src/sum.rs"})).await;
    assert_eq!(lines(rows[0]["reviews"].as_array().unwrap(), "line body"), "2 Hm\n3 Hm\n4 Hm");
    assert!(
        repo.op("history", json!({"path": "src/sum.rs", "reviews_per_pr": 0})).await[0]["reviews"].is_null()
    );
}
