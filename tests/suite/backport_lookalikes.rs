//! Branches that look as if they had a fix, or had no need of it, and do not.

use serde_json::json;

use crate::support::*;

const WRITER: &str = "\
import random


def write_all(items, output):
    for item in items:
        encoded_item = encode(item)
        output.write(encoded_item)
        output.flush()
    report_written(len(items))


def retry(action, attempts):
    delay_in_seconds = 1
    while attempts > 0:
        attempts -= action()
        delay_in_seconds = delay_in_seconds * 2
    return attempts


def describe_failure(action, attempts):
    return format_message(action.name, attempts, verbose=True)
";

fn with_writer(branches: &[&str]) -> Repo {
    let repo = Repo::with_releases(&[]);
    repo.commit("main", "Add the writer", [add("src/writer.py", WRITER)]);
    branches.iter().for_each(|branch| repo.fork(branch));
    repo
}

fn in_writer(old: &str, new: &str) -> Edit {
    edit("src/writer.py", old, new)
}

fn picked(sha: &str) -> String {
    format!("Port\n\n(cherry picked from commit {sha})")
}

#[tokio::test]
async fn a_merge_of_the_trunk_that_dropped_the_fix_is_a_gap() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.on("1.x", &["merge", "--no-ff", "--strategy=ours", "--message", "Merge branch 'main'", "main"]);

    assert_eq!(repo.backport_gap(7).await, "1.x gap merge_dropped");
}

#[tokio::test]
async fn indentation_is_code_in_python() {
    let repo = with_writer(&["1.x", "2.x"]);
    let fix = repo.squash_pr(
        7,
        "Fix flushing",
        [overflow_fix(), in_writer("        output.flush()", "    output.flush()")],
    );
    repo.commit("1.x", &picked(&fix), [overflow_fix()]);
    repo.cherry_pick("2.x", &fix);
    assert_eq!(repo.backport_gap(7).await, "2.x covered backported\n1.x gap partial");

    let release = |indent: &str| {
        [in_writer("    return attempts", &format!("{indent}release(action)\n    return attempts"))]
    };
    repo.squash_pr(8, "Fix a leak", release("        "));
    repo.commit("1.x", "Update", release("    "));
    repo.commit("2.x", "Update", release("        "));
    assert_eq!(repo.backport_gap(8).await, "2.x covered same_patch\n1.x gap fix_absent");
}

#[tokio::test]
async fn the_last_line_of_a_function_that_moved_is_followed() {
    let repo = with_writer(&["1.x"]);
    let retry = &WRITER[WRITER.find("def retry").unwrap()..WRITER.find("def describe").unwrap()];
    let neighbour = "def sleep_with_jitter(delay_in_seconds, generator):\n    sleep(generator.uniform(0, delay_in_seconds))\n";
    repo.squash_pr(6, "Split", [in_writer(retry, ""), add("src/retry.py", format!("{retry}{neighbour}"))]);
    repo.squash_pr(7, "Fix the count", [edit("src/retry.py", "return attempts", "return max(attempts, 0)")]);

    assert_eq!(repo.backport_gap(7).await, "1.x gap fix_absent");
}

#[tokio::test]
async fn a_fix_stays_wanted_while_the_trunk_keeps_any_of_it() {
    let repo = Repo::with_releases(&["1.x"]);
    let fix = repo.squash_pr(7, "Fix CVE-2025-1234", [overflow_fix(), index_fix()]);
    repo.commit(
        "main",
        &format!("Undo a part\n\nThis partially reverts commit {fix}."),
        [index_fix().undone()],
    );
    let fix = repo.squash_pr(8, "Fix CVE-2025-5678", [division_fix()]);
    repo.revert("main", &fix);
    repo.squash_pr(9, "Check the divisor again", [division_fix()]);

    for pr in [7, 8] {
        assert_eq!(lines(&repo.gap_rows(pr).await, "verdict tier trunk_revert_sha"), "gap wanted -");
    }
}

#[tokio::test]
async fn a_backport_that_forgot_the_new_file_is_partial() {
    let repo = Repo::with_releases(&["1.x"]);
    let fix = repo.squash_pr(
        7,
        "Fix overflow",
        [overflow_fix(), add("src/guard.rs", "fn saturate_quietly() {}\n")],
    );
    repo.commit("1.x", &picked(&fix), [overflow_fix()]);

    assert_eq!(repo.backport_gap(7).await, "1.x gap partial");
}

#[tokio::test]
async fn a_backport_that_was_commented_out_is_reverted() {
    let repo = with_writer(&["1.x"]);
    let fix = repo.squash_pr(
        7,
        "Verify",
        [in_writer("        output.write", "        verify_signature(item)\n        output.write")],
    );
    repo.cherry_pick("1.x", &fix);
    repo.commit("1.x", "Speed up", [in_writer("verify_signature", "# verify_signature")]);

    assert_eq!(repo.backport_gap(7).await, "1.x gap backport_reverted");
}

#[tokio::test]
async fn a_record_does_not_cover_code_that_it_left_alone() {
    let repo = with_writer(&["1.x", "2.x"]);
    let fix = repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.commit("1.x", "Work around another bug (#7) (#8)", [in_writer("verbose=True", "verbose=False")]);
    repo.commit("2.x", &picked(&fix), [in_writer("verbose=True", "verbose=False")]);

    assert_eq!(repo.backport_gap(7).await, "2.x unknown record_conflicts\n1.x gap fix_absent");
}

#[tokio::test]
async fn the_import_that_a_security_fix_replaces_counts() {
    let repo = with_writer(&["1.x"]);
    let fix = repo.squash_pr(
        7,
        "Fix CVE-2025-1234",
        [overflow_fix(), in_writer("import random", "import secrets as random")],
    );
    repo.commit("1.x", &picked(&fix), [overflow_fix()]);

    assert_eq!(repo.backport_gap(7).await, "1.x gap partial");
}

#[tokio::test]
async fn a_fix_of_a_file_s_mode_is_judged_by_the_mode() {
    let repo = with_writer(&["1.x", "2.x"]);
    repo.git(&["config", "core.fileMode", "false"]);
    repo.git(&["update-index", "--chmod=+x", "src/writer.py"]);
    repo.cherry_pick("2.x", &repo.squash_pr(7, "Fix the mode", []));

    assert_eq!(repo.backport_gap(7).await, "2.x covered backported\n1.x gap fix_absent");
}

#[tokio::test]
async fn the_gate_never_passes_for_what_it_did_not_look_at() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.op("backport_gaps", json!({"store": true})).await;
    repo.fork("2.x");
    for (arguments, message) in [
        (
            json!({"stored": true, "check": true}),
            "the stored report does not cover 2.x; store a new one, or drop --stored",
        ),
        (
            json!({"since": "2030-01-01", "check": true}),
            "the newest change is of 2025-01-01, so there is nothing to check; give an earlier --since",
        ),
    ] {
        assert_eq!(repo.try_op("backport_gaps", arguments).await.unwrap_err().to_string(), message);
    }
}

#[tokio::test]
async fn the_branch_that_still_ships_is_asked_for_unmarked_fixes() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    repo.commit("1.x", "Release", [add("VERSION", "1.0.0")]);
    repo.tag("1.x", "v1.0.0");
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);

    assert_eq!(
        lines(&repo.op("backport_gaps", json!({})).await, "branch tier"),
        "2.x unmarked\n1.x unmarked"
    );
}
