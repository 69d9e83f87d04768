//! A branch that lacks the cause of a fix does not have the bug.

use serde_json::json;

use crate::support::*;

const CALLER: &str = "fn report(rows: &[Row]) {\n    let sizes = sizes_of_rows(rows);\n    print_summary(largest(&sizes));\n}\n";

/// It lets `largest` be called with no items, in another file than the one that gets the fix.
fn cause() -> Edit {
    edit(
        "src/report.rs",
        "sizes_of_rows(rows);",
        "sizes_of_rows(rows).filter(is_visible_row).skip(hidden_header_count);",
    )
}

/// `1.x` forks before the cause, which is #1, and `2.x` after it.
fn with_cause() -> (Repo, String) {
    let repo = Repo::with_releases(&[]);
    repo.commit("main", "Add a report", [add("src/report.rs", CALLER)]);
    repo.fork("1.x");
    let cause = repo.squash_pr(1, "Hide rows", [cause()]);
    repo.fork("2.x");
    (repo, cause)
}

fn fix(repo: &Repo, body: &str) {
    repo.commit("main", &format!("Allow for no items (#2)\n\n{body}"), [index_fix()]);
}

async fn verdicts(repo: &Repo) -> String {
    repo.ingest().await;
    let live =
        ask(&repo.engine_without_ledger(), "backport_gap", json!({"pr": 2})).await.unwrap().rows().unwrap();
    assert_eq!(repo.op("backport_gap", json!({"pr": 2})).await, live);
    lines(&live, "branch verdict reason cause_pr cause_basis")
}

#[tokio::test]
async fn a_named_cause_clears_a_branch_that_lacks_it_and_lists_the_fix_for_one_that_has_it() {
    for (words, basis) in [("Fixes: SHA (\"Hide rows\")", "trailer"), ("This was introduced in #1.", "text")]
    {
        let (repo, cause) = with_cause();
        repo.fork("3.x");
        repo.tag("3.x", "v3.0.0");
        fix(&repo, &words.replace("SHA", &cause[..12]));
        assert_eq!(
            verdicts(&repo).await,
            format!(
                "3.x gap fix_absent 1 {basis}\n2.x gap fix_absent 1 {basis}\n1.x not_affected cause_absent 1 {basis}"
            )
        );
        let report = repo.op("backport_gaps", json!({})).await;
        assert_eq!(lines(&report, "pr_number branch tier"), "2 3.x unmarked\n2 2.x unmarked");
    }
}

#[tokio::test]
async fn a_cause_that_was_backported_is_on_the_branch_with_or_without_a_record() {
    for is_recorded in [true, false] {
        let (repo, cause) = with_cause();
        fix(&repo, &format!("Fixes: {cause}"));
        assert!(verdicts(&repo).await.contains("1.x not_affected"));
        if is_recorded {
            repo.cherry_pick("1.x", &cause);
        } else {
            repo.commit(
                "1.x",
                "Tidy the report",
                [self::cause(), edit("src/report.rs", "print_summary", "print_totals")],
            );
        }
        assert!(verdicts(&repo).await.contains("1.x gap fix_absent 1 trailer"));
    }
}

#[tokio::test]
async fn a_name_clears_nothing_if_it_is_denied_incomplete_or_against_a_security_fix() {
    for body in [
        "This is not a regression from SHA.",
        "Fixes: SHA\nFixes: 0123456789ab",
        "CVE-2025-1234\n\nFixes: SHA",
    ] {
        let (repo, cause) = with_cause();
        fix(&repo, &body.replace("SHA", &cause));
        assert!(verdicts(&repo).await.contains("1.x gap fix_absent"), "{body}");
    }
}

#[tokio::test]
async fn a_trailer_of_one_commit_does_not_clear_the_others() {
    let (repo, cause) = with_cause();
    repo.git(&["branch", "topic", "main"]);
    repo.commit("topic", &format!("Allow for no items\n\nFixes: {cause}"), [index_fix()]);
    repo.commit("topic", "Fix an overflow", [overflow_fix()]);
    repo.on("main", &["merge", "--no-ff", "--message", "Merge pull request #2 from dev/topic", "topic"]);
    assert!(verdicts(&repo).await.contains("1.x gap fix_absent"));
}

#[tokio::test]
async fn lines_that_came_after_the_fork_clear_a_branch_unless_it_took_them() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    let old = "    trace_sorting(&sorted_items);\n";
    let new = "    let first_bucket = open_bucket(bucket_table, 0);\n    let last_bucket = open_bucket(bucket_table, bucket_count);\n";
    let cause = repo.squash_pr(1, "Keep buckets", [edit("src/sum.rs", old, new)]);
    repo.cherry_pick("2.x", &cause);
    // Its hunk only adds a line, between those two.
    let check = "    check_bounds(bucket_table, bucket_count);\n    let last_bucket";
    repo.squash_pr(2, "Fix a crash", [edit("src/sum.rs", "    let last_bucket", check)]);
    assert_eq!(verdicts(&repo).await, "2.x gap fix_absent - -\n1.x not_affected introduced_later 1 lines");
}

#[tokio::test]
async fn newer_lines_do_not_clear_a_branch_that_has_another_line_to_repair() {
    let repo = Repo::with_releases(&["1.x"]);
    let steps = |call: &str| {
        (0..4).map(|at| format!("    {call}(bucket_table, offset_{at}, length_{at});\n")).collect::<String>()
    };
    repo.squash_pr(
        1,
        "Keep buckets",
        [add("src/buckets.rs", format!("fn fill() {{\n{}}}\n", steps("copy_bytes")))],
    );
    repo.squash_pr(
        2,
        "Fix overflows",
        [edit("src/buckets.rs", &steps("copy_bytes"), &steps("copy_checked")), overflow_fix()],
    );
    assert_eq!(verdicts(&repo).await, "1.x gap fix_absent - -");
}

#[tokio::test]
async fn newer_lines_do_not_clear_a_branch_that_most_hunks_fit() {
    let repo = Repo::with_releases(&[]);
    let file = |check: &str| {
        format!("fn open(name: &str) {{\n    lock_table();\n{check}    read_entry(name);\n}}\n")
    };
    let older = |check: &str| [add("src/files.rs", file(check)), add("src/folders.rs", file(check))];
    let newer =
        |call: &str| add("src/buckets.rs", format!("fn fill() {{\n    {call}(table, offset, length);\n}}\n"));
    repo.commit("main", "Open files", older(""));
    repo.fork("1.x");
    repo.squash_pr(1, "Keep buckets", [newer("copy_bytes")]);
    let [files, folders] = older("    check_length(name);\n");
    repo.squash_pr(2, "Fix overflows", [files, folders, newer("copy_checked")]);
    assert_eq!(verdicts(&repo).await, "1.x gap fix_absent - -");
}

#[tokio::test]
async fn a_line_that_replaced_nothing_has_no_older_form_among_its_neighbours() {
    let repo = Repo::with_releases(&[]);
    let file = |middle: &str| {
        format!("fn start(queue: &Queue) {{\n    queue.lock_all();\n{middle}    queue.ring_doorbell();\n}}\n")
    };
    let (own, new) = ("    trace_event(started);\n", "    poll_entries(table, first_slot, last_slot);\n");
    repo.commit("main", "Add a queue", [add("src/queue.rs", file(""))]);
    repo.fork("1.x");
    repo.commit("1.x", "Trace the start", [add("src/queue.rs", file(own))]);
    repo.squash_pr(1, "Poll", [add("src/queue.rs", file(new))]);
    repo.squash_pr(2, "Fix the last slot", [edit("src/queue.rs", "last_slot)", "last_slot + 1)")]);
    assert_eq!(verdicts(&repo).await, "1.x not_affected introduced_later 1 lines");
}

/// The trunk's revert counts only if it leaves nothing of the fix, and a branch's revert is not the trunk's.
#[tokio::test]
async fn a_fix_stays_wanted_if_it_is_reverted_in_part_or_only_on_a_branch() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    let in_part = repo.squash_pr(1, "Fix two faults\n\nCc: stable", [overflow_fix(), index_fix()]);
    repo.commit("main", &format!("Wrap again\n\nThis reverts commit {in_part}."), [overflow_fix().undone()]);
    let on_branch = repo.squash_pr(2, "Fix a division\n\nCc: stable", [division_fix()]);
    let copy = repo.cherry_pick("2.x", &on_branch);
    repo.revert("2.x", &copy);
    repo.ingest().await;
    let mut rows = repo.op("backport_gaps", json!({"scope": "all", "branch": "1.x"})).await;
    rows.retain(|row| row["why"] == "marked");
    assert_eq!(lines(&rows, "verdict tier trunk_revert_sha"), "gap wanted -\ngap wanted -");
}
