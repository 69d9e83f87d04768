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

const LOADER: &str = "\
def load_all(folder):
    names = list_bundles(folder)
    report_progress(len(names))
    for name in names:
        bundle = open_bundle(folder, name)
        runtime = read_runtime_name(bundle)

        shim = connect_to_shim(runtime, timeout=5)
        register_running_shim(shim, bundle)
    return count_running_shims()
";
const LOOP_BODY: std::ops::Range<usize> = 4..9;

/// Pull request 3 edits the body of the loop, and 4 edits the rest of the function. Gives that body.
fn with_loader() -> (Repo, String) {
    let repo = Repo::with_releases(&[]);
    repo.squash_pr(2, "Load shims", [add("load.py", LOADER), add("shim.py", "import os\n")]);
    repo.squash_pr(3, "Wait longer", [edit("load.py", "timeout=5", "timeout=9")]);
    repo.squash_pr(4, "Sort", [edit("load.py", "list_bundles(folder)", "sorted(list_bundles(folder))")]);
    let body = LOADER.split_inclusive('\n').collect::<Vec<_>>()[LOOP_BODY].concat();
    (repo, body.replace("timeout=5", "timeout=9"))
}

fn load_one(body: &str) -> String {
    let body = body.replace("        ", "    ").replace("(folder, name)", "(folder, name, lock)");
    format!("\n\ndef load_one(folder, name, lock):\n{body}")
}

async fn edits_of(repo: &Repo, symbol: &str) -> String {
    lines(&repo.op("symbol_history", json!({"symbol": symbol})).await, "pr_number edit extracted_from path")
}

#[tokio::test]
async fn a_function_is_followed_into_the_one_that_it_was_extracted_from() {
    let (repo, body) = with_loader();
    let end = "    return count_running_shims()\n";
    let call = "        load_one(folder, name, None)\n";
    let extraction = edit("load.py", &format!("{body}{end}"), &format!("{call}{end}{}", load_one(&body)));
    repo.squash_pr(5, "Extract", [extraction]);

    assert_eq!(
        edits_of(&repo, "load_one").await,
        "5 extracted load_all load.py\n3 edited - load.py\n2 added - load.py"
    );
    assert!(repo.run(&["symbol-history", "--symbol", "load_one"]).ok().contains("load_all"));
}

#[tokio::test]
async fn an_extraction_is_followed_into_another_file_after_a_rename() {
    let (repo, body) = with_loader();
    let call = edit("load.py", &body, "        shim.load_one(folder, name, None)\n");
    repo.squash_pr(5, "Extract", [call, add("shim.py", format!("import os\n{}", load_one(&body)))]);
    repo.squash_pr(
        6,
        "Rename",
        [edit("shim.py", "load_one", "attach"), edit("load.py", "load_one", "attach")],
    );

    assert_eq!(
        edits_of(&repo, "attach").await,
        "6 edited - shim.py\n5 extracted load_all shim.py\n3 edited - load.py\n2 added - load.py"
    );
    assert_eq!(lines(&repo.op("history", json!({"symbol": "attach"})).await, "pr_number"), "6\n5\n3\n2");
}

#[tokio::test]
async fn a_function_that_is_split_where_it_stands_is_an_extraction() {
    let (repo, _) = with_loader();
    let split = "    return load_each(folder, names)\n\n\ndef load_each(folder, names):\n    for name";
    repo.squash_pr(5, "Split", [edit("load.py", "    for name", split)]);

    assert_eq!(
        edits_of(&repo, "load_each").await,
        "5 extracted load_all load.py\n3 edited - load.py\n2 added - load.py"
    );
}

#[tokio::test]
async fn a_copy_or_a_function_with_one_old_line_is_new() {
    let (repo, body) = with_loader();
    repo.squash_pr(5, "Copy", [add("copy.py", load_one(&body))]);
    let line = "    report_progress(len(names))\n";
    let new = format!("def announce(names):\n    check_terminal_width(80)\n{line}    flush_every_stream()\n");
    repo.squash_pr(6, "Announce", [edit("load.py", line, "    announce(names)\n"), add("say.py", new)]);

    assert_eq!(edits_of(&repo, "load_one").await, "5 added - copy.py");
    assert_eq!(edits_of(&repo, "announce").await, "6 added - say.py");
}

#[tokio::test]
async fn a_function_that_took_the_place_of_another_says_so_and_is_not_followed_to_other_files() {
    let (repo, body) = with_loader();
    let call = edit("load.py", &body, "        shim.load_one(folder, name, None)\n");
    repo.squash_pr(5, "Extract", [call, add("shim.py", format!("import os\n{}", load_one(&body)))]);
    let other = "import os\n\n\ndef width():\n    size = os.get_terminal_size()\n    return size.columns\n";
    repo.squash_pr(6, "Measure", [add("shim.py", other)]);

    assert_eq!(edits_of(&repo, "width").await, "6 replaced - shim.py\n5 added - shim.py");
}

#[tokio::test]
async fn an_attribute_above_a_function_is_an_edit() {
    let repo = Repo::with_releases(&[]);
    let body = "    collect_thread_ids(all_threads);\n    signal_every_thread(all_threads);\n".repeat(4);
    repo.squash_pr(2, "Dump", [add("dump.c", format!("void dump_stacks(void) {{\n{body}}}\n"))]);
    repo.squash_pr(
        3,
        "Keep its frame",
        [edit("dump.c", "void dump", "__attribute__((noinline))\nvoid dump")],
    );

    assert_eq!(edits_of(&repo, "dump_stacks").await, "3 edited - dump.c\n2 added - dump.c");
}
