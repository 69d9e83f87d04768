//! Verdicts that the code decides, where nothing records a backport.

use serde_json::json;

use crate::support::*;

const RETRY: &str = "\
fn backoff_delay(attempt: u32, base_seconds: u64) -> u64 {
    let delay_in_seconds = base_seconds << attempt;
    record_backoff_metric(attempt, delay_in_seconds);
    delay_in_seconds + random_jitter(base_seconds)
}
";

#[tokio::test]
async fn a_renamed_file_is_followed() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    repo.squash_pr(6, "Move", [rename("src/sum.rs", "core/math.rs")]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix().at("core/math.rs")]);
    repo.commit("2.x", "Update", [overflow_fix()]);

    let rows = repo.gap_rows(7).await;
    assert_eq!(lines(&rows, "branch verdict applies"), "2.x covered -\n1.x gap clean");
    assert_eq!(
        lines(rows[1]["evidence"].as_array().unwrap(), "path branch_path branch_line finding"),
        "core/math.rs src/sum.rs 4 lacking"
    );
}

#[tokio::test]
async fn a_function_that_moved_to_another_file_is_followed() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    let total = &SUM[..SUM.find("fn average").unwrap()];
    repo.squash_pr(6, "Split", [edit("src/sum.rs", total, ""), add("src/total.rs", total)]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix().at("src/total.rs")]);
    repo.commit("2.x", "Update", [overflow_fix(), index_fix()]);

    assert_eq!(repo.backport_gap(7).await, "2.x covered same_edit\n1.x gap fix_absent");
}

#[tokio::test]
async fn added_lines_that_stand_in_another_function_are_not_the_fix() {
    let guard = "    if items.is_empty() {\n        return 0;\n    }\n";
    let guarded = |line: &str| edit("src/sum.rs", line, &format!("{guard}{line}"));
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix a panic", [guarded("    let mut sorted_items")]);
    repo.commit("1.x", "Update", [guarded("    let number_of_items")]);

    assert_eq!(repo.backport_gap(7).await, "1.x gap fix_absent");
}

#[tokio::test]
async fn a_backport_whose_lines_were_rewritten_since_is_found_in_the_history() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    let backport = repo.commit("1.x", "Update", [overflow_fix(), index_fix()]);
    repo.commit(
        "1.x",
        "Update",
        [edit(
            "src/sum.rs",
            "running_total = running_total.saturating_add(item)",
            "accumulate(&mut running_total, item)",
        )],
    );

    assert_eq!(
        lines(&repo.gap_rows(7).await, "verdict reason depth backport_sha"),
        format!("covered same_edit history {backport}")
    );
    let by_lines = repo.op("backport_gap", json!({"pr": 7, "depth": "exact"})).await;
    assert_eq!(lines(&by_lines, "verdict reason"), "gap code_diverged");
}

#[tokio::test]
async fn source_hunks_decide_and_whitespace_does_not() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(
        7,
        "Fix overflow",
        [overflow_fix(), add("CHANGES.md", "No overflow"), add("tests/sum.rs", "fn test() {}")],
    );
    repo.commit(
        "1.x",
        "Update",
        [edit("src/sum.rs", "running_total + item", "running_total . saturating_add( item )")],
    );

    assert_eq!(repo.backport_gap(7).await, "1.x covered same_patch");
}

#[tokio::test]
async fn a_line_that_the_fix_only_wraps_is_not_missed() {
    let repo = Repo::with_releases(&["1.x"]);
    let wrapped =
        edit("src/sum.rs", "trace_sorting(&sorted_items);", "trace_sorting(\n        &sorted_items,\n    );");
    repo.squash_pr(7, "Fix overflow", [overflow_fix(), wrapped]);
    repo.commit("1.x", "Update", [overflow_fix()]);

    assert_eq!(repo.backport_gap(7).await, "1.x covered same_edit");
}

#[tokio::test]
async fn squashed_split_and_batched_backports_are_covered() {
    let repo = Repo::with_releases(&["1.x", "2.x", "3.x"]);
    repo.merge_pr("main", 7, "fixes", "Fix arithmetic", [overflow_fix(), index_fix()]);
    repo.commit("1.x", "Squashed", [overflow_fix(), index_fix()]);
    repo.commit("2.x", "First half", [index_fix(), division_fix()]);
    repo.commit("2.x", "Second half", [overflow_fix()]);
    repo.commit("3.x", "Batched", [overflow_fix(), division_fix(), index_fix(), add("src/retry.rs", RETRY)]);

    assert_eq!(lines(&repo.gap_rows(7).await, "verdict"), "covered\ncovered\ncovered");
}

#[tokio::test]
async fn half_of_a_fix_is_a_gap() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix arithmetic", [overflow_fix(), index_fix()]);
    repo.commit("1.x", "Update", [index_fix()]);

    assert_eq!(
        lines(&repo.gap_rows(7).await, "verdict reason hunks hunks_applied hunks_lacking"),
        "gap partial 2 1 1"
    );
}

#[tokio::test]
async fn a_fix_is_recognised_in_code_that_differs_around_it() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    repo.squash_pr(
        6,
        "Rename",
        [
            edit("src/sum.rs", "items.iter().copied()", "items.iter().cloned()"),
            edit("src/sum.rs", "report_progress(items.len(),", "notify_progress(items.len(),"),
        ],
    );
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.commit(
        "2.x",
        "Update",
        [edit("src/sum.rs", "running_total + item", "running_total.saturating_add(item) as u32")],
    );

    assert_eq!(repo.backport_gap(7).await, "2.x covered same_edit\n1.x gap fix_absent");
}

#[tokio::test]
async fn code_that_came_after_the_fork_is_not_affected_until_it_is_backported() {
    let repo = Repo::with_releases(&["1.x"]);
    let feature = repo.squash_pr(6, "Add retries", [add("src/retry.rs", RETRY)]);
    repo.squash_pr(7, "Fix the delay", [edit("src/retry.rs", "<< attempt", "<< attempt.min(16)")]);
    assert_eq!(repo.backport_gap(7).await, "1.x not_affected code_absent");

    repo.cherry_pick("1.x", &feature);
    assert_eq!(repo.backport_gap(7).await, "1.x gap fix_absent");
}

#[tokio::test]
async fn a_fix_of_lines_that_came_after_the_fork_names_the_change_that_wrote_them() {
    let repo = Repo::with_releases(&["1.x"]);
    let line = "    sorted_items.sort_unstable();\n";
    let cause = repo.squash_pr(
        6,
        "Cache",
        [edit("src/sum.rs", line, &format!("{line}    shared_cache().insert(cache_key(items), 0);\n"))],
    );
    repo.squash_pr(
        7,
        "Fix the cache",
        [edit(
            "src/sum.rs",
            "shared_cache().insert(cache_key(items), 0)",
            "local_cache().put(digest(&sorted_items), 1)",
        )],
    );

    assert_eq!(
        lines(&repo.gap_rows(7).await, "verdict reason introduced_by"),
        format!("not_affected introduced_later {cause}")
    );
}

#[tokio::test]
async fn a_branch_that_never_lost_the_right_lines_is_not_affected() {
    let repo = Repo::with_releases(&[]);
    repo.commit("main", "Saturate", [overflow_fix()]);
    repo.fork("1.x");
    repo.squash_pr(6, "Speed up", [overflow_fix().undone()]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);

    assert_eq!(repo.backport_gap(7).await, "1.x not_affected patch_present");
}

#[tokio::test]
async fn the_symbol_depth_only_asks_whether_the_function_is_there() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(6, "Add retries", [edit("src/sum.rs", "fn largest", &format!("{RETRY}\nfn largest"))]);
    repo.fork("2.x");
    repo.squash_pr(7, "Fix the delay", [edit("src/sum.rs", "<< attempt", "<< attempt.min(16)")]);

    let answer = repo.try_op("backport_gap", json!({"pr": 7, "depth": "symbol"})).await.unwrap();
    assert_eq!(
        lines(&answer.rows().unwrap(), "branch verdict reason"),
        "2.x gap symbol_present\n1.x not_affected code_absent"
    );
    assert_eq!(answer.epistemic(), prlake::Epistemic::LowerBound);
}

#[tokio::test]
async fn the_symbol_depth_finds_a_function_in_another_file_and_not_in_a_comment() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    repo.commit("1.x", "Add retries", [add("src/net.rs", RETRY)]);
    repo.commit(
        "2.x",
        "Sketch retries",
        [edit("src/sum.rs", "fn largest", &format!("/*\n{RETRY}*/\nfn largest"))],
    );
    repo.squash_pr(6, "Add retries", [edit("src/sum.rs", "fn largest", &format!("{RETRY}\nfn largest"))]);
    repo.squash_pr(7, "Fix the delay", [edit("src/sum.rs", "<< attempt", "<< attempt.min(16)")]);

    let rows = repo.op("backport_gap", json!({"pr": 7, "depth": "symbol"})).await;
    assert_eq!(lines(&rows, "branch reason"), "2.x code_absent\n1.x symbol_present");
}

#[tokio::test]
async fn a_binary_file_is_judged_by_its_id_or_not_at_all() {
    let repo = Repo::with_releases(&[]);
    repo.commit("main", "Add a table", [add("src/table.bin", "\0old")]);
    ["1.x", "2.x", "3.x"].iter().for_each(|branch| repo.fork(branch));
    repo.squash_pr(7, "Fix the table", [add("src/table.bin", "\0new")]);
    repo.commit("2.x", "Update", [add("src/table.bin", "\0other")]);
    repo.commit("3.x", "Update", [add("src/table.bin", "\0new")]);

    assert_eq!(
        repo.backport_gap(7).await,
        "3.x not_affected patch_present\n2.x unknown file_unreadable\n1.x gap fix_absent"
    );
}

#[tokio::test]
async fn a_fix_whose_diff_was_not_read_is_unknown() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.wait_days(10);
    repo.squash_pr(8, "Fix indexing", [index_fix()]);
    repo.ingest_with(|options| options.since = "2025-01-05T00:00:00Z".parse().ok()).await;

    let rows = repo.op("backport_gaps", json!({"scope": "all"})).await;
    assert!(lines(&rows, "pr_number verdict reason").starts_with("8 gap fix_absent\n7 unknown diff_unread"));
}

#[tokio::test]
async fn a_conflict_names_the_earlier_changes_that_it_needs_and_git_agrees() {
    let repo = Repo::with_releases(&["1.x"]);
    let first = repo.squash_pr(4, "Trace", [edit("src/sum.rs", "report_progress(", "trace_progress(")]);
    repo.squash_pr(5, "Elsewhere", [index_fix()]);
    let second = repo.squash_pr(
        6,
        "Count",
        [edit("src/sum.rs", "(items.len(), running_total)", "(items.len() as u64, running_total)")],
    );
    let fix = repo.squash_pr(
        7,
        "Fix overflow",
        [overflow_fix(), edit("src/sum.rs", "as u64, running_total)", "as u64, running_total, true)")],
    );

    let row = &repo.gap_rows(7).await[0];
    assert_eq!(
        [&row["applies"], &row["conflicts"], &row["needs"]],
        [&json!("conflict"), &json!(["src/sum.rs"]), &json!([first, second])]
    );
    for sha in [first, second, fix] {
        repo.cherry_pick("1.x", &sha);
    }
    assert_eq!(repo.backport_gap(7).await, "1.x covered backported");
}

#[tokio::test]
async fn of_two_functions_with_one_body_only_the_named_one_counts() {
    let function = |name: &str, step: &str| {
        format!(
            "fn {name}() {{\n    open();\n    lock_the_table();\n    read_the_header();\n    {step};\n    flush_the_buffer();\n    unlock_the_table();\n    close();\n}}\n"
        )
    };
    let file = |first, second| [add("src/twins.rs", function("first", first) + &function("second", second))];
    let (old, new) = ("copy(source, length)", "copy(source, length.min(limit))");
    let repo = Repo::with_releases(&[]);
    repo.commit("main", "Twins", file(old, old));
    ["1.x", "2.x"].iter().for_each(|branch| repo.fork(branch));
    repo.squash_pr(7, "Fix an overrun", file(old, new));
    repo.commit("1.x", "Update", file(new, old));
    repo.commit("2.x", "Update", [file(old, new)[0].clone(), index_fix()]);

    assert_eq!(repo.backport_gap(7).await, "2.x covered same_edit\n1.x gap fix_absent");
}

#[tokio::test]
async fn an_older_form_of_the_faulty_line_is_still_a_gap() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(6, "Rename", [edit("src/sum.rs", "sum_of_items / number_of_items", "sum / count")]);
    repo.squash_pr(7, "Fix division", [edit("src/sum.rs", "sum / count", "sum / max(1, count)")]);

    assert_eq!(repo.backport_gap(7).await, "1.x gap code_diverged");
}

#[tokio::test]
async fn a_backport_that_the_branch_replaced_as_the_trunk_did_is_covered() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.squash_pr(8, "Fix indexing", [index_fix()]);
    repo.squash_pr(
        9,
        "Use wide sums instead",
        [
            overflow_fix().undone(),
            edit("src/sum.rs", "fn total(items: &[u32]) -> u32", "fn total(items: &[u32]) -> u64"),
        ],
    );
    repo.commit("1.x", "Update", [overflow_fix(), index_fix()]);
    repo.commit("1.x", "Update", [overflow_fix().undone(), index_fix().undone()]);

    assert!(repo.backport_gap(7).await.ends_with("1.x covered same_edit"));
    assert!(repo.backport_gap(8).await.ends_with("1.x gap backport_reverted"));
}

#[tokio::test]
async fn the_end_of_another_function_is_not_the_place() {
    let function =
        |name: &str, body: &str| format!("\nfunc {name}(s *Store, key string) error {{\n{body}}}\n");
    let put = function("Put", "\ts.lock()\n\treturn s.db.Write(key)\n");
    let repo = Repo::with_releases(&[]);
    repo.commit("main", "Add Put", [add("store.go", &put)]);
    repo.fork("1.x");
    repo.squash_pr(
        6,
        "Add Del",
        [add("store.go", put + &function("Del", "\tdelete(s.cache, key)\n\treturn s.db.Remove(key)\n"))],
    );
    repo.squash_pr(
        7,
        "Fix Del",
        [edit("store.go", "\tdelete(", "\tif key == \"\" {\n\t\treturn nil\n\t}\n\tdelete(")],
    );

    assert_eq!(repo.backport_gap(7).await, "1.x not_affected code_absent");
}

#[tokio::test]
async fn a_new_helper_is_no_sign_that_the_faulty_code_is_there() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(6, "Add retries", [add("src/retry.rs", RETRY)]);
    let helper = edit(
        "src/sum.rs",
        "fn average",
        "fn capped(shift: u32) -> u32 {\n    shift.min(LARGEST_SHIFT)\n}\n\nfn average",
    );
    repo.squash_pr(7, "Fix the delay", [helper, edit("src/retry.rs", "<< attempt", "<< capped(attempt)")]);

    assert_eq!(repo.backport_gap(7).await, "1.x not_affected code_absent");
}

#[tokio::test]
async fn a_fix_of_words_that_were_added_after_the_fork_does_not_affect_the_branch() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(6, "Bias", [edit("src/sum.rs", "/ number_of_items", "/ number_of_items + bias")]);
    repo.squash_pr(7, "Fix the bias", [edit("src/sum.rs", "+ bias", "+ clamp(bias)")]);

    assert_eq!(repo.backport_gap(7).await, "1.x not_affected introduced_later");
}

#[tokio::test]
async fn half_of_a_fix_is_a_gap_also_where_the_code_around_the_rest_differs() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(6, "Rename", [edit("src/sum.rs", "items.iter().copied()", "items.iter().cloned()")]);
    repo.squash_pr(7, "Fix arithmetic", [overflow_fix(), index_fix()]);
    repo.commit("1.x", "Update", [index_fix()]);

    assert_eq!(repo.backport_gap(7).await, "1.x gap partial");
}

#[tokio::test]
async fn a_patch_id_does_not_cover_lines_that_the_fix_only_reorders() {
    let (sort, trace) = ("    sorted_items.sort_unstable();\n", "    trace_sorting(&sorted_items);\n");
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(
        7,
        "Fix two things",
        [overflow_fix(), edit("src/sum.rs", &format!("{sort}{trace}"), &format!("{trace}{sort}"))],
    );
    repo.commit("1.x", "Update", [overflow_fix()]);

    assert_eq!(repo.backport_gap(7).await, "1.x gap partial");
}

#[tokio::test]
async fn other_code_in_the_place_of_the_faulty_line_is_no_copy_of_the_fix() {
    let (trace, old) =
        ("    trace_sorting(&sorted_items);\n", "sorted_items[count + offset_of(items) + padding_of(items)]");
    let faulty = format!("{trace}    let limit = {old};\n    finish_sorting(count, limit);\n");
    let repo = Repo::with_releases(&[]);
    repo.commit("main", "Bound it", [edit("src/sum.rs", trace, &faulty)]);
    repo.fork("1.x");
    repo.squash_pr(7, "Fix the index", [edit("src/sum.rs", old, "sorted_items[0]")]);
    repo.commit("1.x", "Rework", [edit("src/sum.rs", &faulty, "    other();\n    more();\n")]);

    assert_eq!(repo.backport_gap(7).await, "1.x gap code_diverged");
}
