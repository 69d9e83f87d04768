//! `backport_plan`: its rows, and what its script does in a real clone.

use insta::assert_snapshot;
use prlake::Answer;
use serde_json::{Value, json};

use crate::support::*;

const COLUMNS: &str = "position pr_number role status details";

async fn plan(repo: &Repo, mut arguments: Value) -> Answer {
    arguments["branch"] = "1.x".into();
    let stored = repo.try_op("backport_plan", arguments.clone()).await.unwrap();
    let anew = ask(&repo.engine_without_ledger(), "backport_plan", arguments).await.unwrap();
    assert_eq!(stored.envelope().unwrap(), anew.envelope().unwrap());
    stored
}

fn shown(plan: &Answer) -> String {
    lines(&plan.rows().unwrap(), COLUMNS)
}

/// Runs the script, and moves `1.x` to its result.
fn carry_out(repo: &Repo, plan: &Answer) {
    repo.shell(plan.parts[0].summary[0]["script"].as_str().unwrap()).ok();
    repo.git(&["branch", "--force", "1.x", "HEAD"]);
}

fn by(repo: &Repo, author: &str) -> String {
    let (branch, author) =
        (repo.git(&["branch", "--show-current"]), format!("{author} <{author}@example.org>"));
    let trailer = format!("Signed-off-by: {author}");
    repo.on(&branch, &["commit", "--amend", "--no-edit", "--author", &author, "--trailer", &trailer])
}

fn picked_log(repo: &Repo, count: usize) -> String {
    let format = "--format=%an: %s [%(trailers:key=Signed-off-by,valueonly,separator=%x2C)]";
    repo.git(&["log", "--reverse", format, &format!("-{count}"), "1.x"])
}

/// Two commits by Ann and Bo, on the branch `topic`.
fn two_authors(repo: &Repo) {
    repo.fork("topic");
    repo.commit("topic", "Saturate the total", [overflow_fix()]);
    by(repo, "Ann");
    repo.commit("topic", "Guard the division", [division_fix()]);
    by(repo, "Bo");
}

const MERGE: &str = "Merge pull request #7 from ann/topic\n\nFix CVE-2025-0007";

#[tokio::test]
async fn a_merge_is_picked_commit_by_commit_with_its_authors_and_sign_offs() {
    let repo = Repo::with_releases(&["1.x"]);
    two_authors(&repo);
    repo.on("main", &["merge", "--no-ff", "--message", MERGE, "topic"]);
    repo.squash_pr(8, "Fix an index\n\nCc: stable@example.org", [index_fix()]);
    repo.squash_pr(9, "Fix a wish", [add("src/wish.rs", "fn wish() {}\n")]);
    let objects = files_below(&repo.path().join(".git"));

    let plan = plan(&repo, json!({})).await;
    assert_eq!(files_below(&repo.path().join(".git")), objects);
    assert_eq!(shown(&plan), "1 7 fix clean -\n2 8 fix clean -");
    carry_out(&repo, &plan);
    assert_snapshot!(picked_log(&repo, 3), @r"
    Ann: Saturate the total [Ann <Ann@example.org>]
    Bo: Guard the division [Bo <Bo@example.org>]
    Dev: Fix an index (#8) []
    ");
    assert_eq!(repo.wanted_gaps().await, "");
}

#[tokio::test]
async fn a_merge_with_edits_of_its_own_is_picked_as_one_under_its_title_and_authors() {
    let repo = Repo::with_releases(&["1.x"]);
    two_authors(&repo);
    repo.on("main", &["merge", "--no-ff", "--no-commit", "topic"]);
    repo.commit("main", MERGE, [index_fix()]);

    carry_out(&repo, &plan(&repo, json!({})).await);
    assert_eq!(picked_log(&repo, 1), "Ann: Fix CVE-2025-0007 [Ann <Ann@example.org>,Bo <Bo@example.org>]");
    assert_eq!(repo.git(&["diff", "main", "1.x"]), "");
    assert_eq!(repo.backport_gap(7).await, "1.x covered backported");
}

#[tokio::test]
async fn of_several_merged_topics_only_that_whose_merge_has_edits_is_squashed() {
    let repo = Repo::with_releases(&["1.x", "bundle", "index"]);
    two_authors(&repo);
    repo.commit("index", "Guard the index", [index_fix()]);
    by(&repo, "Cy");
    repo.on("bundle", &["merge", "--no-ff", "--no-edit", "topic"]);
    repo.on("bundle", &["merge", "--no-ff", "--no-commit", "index"]);
    repo.commit("bundle", "Merge the index", [add("src/limit.rs", "const LIMIT: u32 = 9;\n")]);
    repo.on("main", &["merge", "--no-ff", "--message", MERGE, "bundle"]);

    carry_out(&repo, &plan(&repo, json!({})).await);
    assert_snapshot!(picked_log(&repo, 3), @r"
    Ann: Saturate the total [Ann <Ann@example.org>]
    Bo: Guard the division [Bo <Bo@example.org>]
    Cy: Guard the index [Cy <Cy@example.org>]
    ");
    assert_eq!(repo.git(&["diff", "main", "1.x"]), "");
    assert_eq!(repo.backport_gap(7).await, "1.x covered backported");
}

#[tokio::test]
async fn a_pick_is_still_recognised_once_a_release_has_gathered_its_changelog_fragment() {
    let repo = Repo::empty();
    repo.commit("main", "Start", [add("docs/use.md", "Call it with a number.\n")]);
    repo.fork("1.x");
    let edits = [
        edit("docs/use.md", "a number", "a quoted string"),
        add("changelog/7.doc.md", "Corrected the manual.\n"),
    ];
    repo.merge_pr("main", 7, "docs", "Correct the manual", edits);
    carry_out(&repo, &plan(&repo, json!({"pr": 7})).await);
    repo.on("1.x", &["rm", "changelog/7.doc.md"]);
    repo.commit("1.x", "Release 1.0.1", [add("CHANGES.md", "Corrected the manual.\n")]);
    assert_eq!(repo.backport_gap(7).await, "1.x covered backported");
}

fn rename_total() -> Edit {
    edit("src/sum.rs", "report_progress(items.len(), running_total)", "report_total(running_total)")
}

fn fix_report() -> Edit {
    edit("src/sum.rs", "report_total(running_total)", "report_total(running_total.min(LIMIT))")
}

#[tokio::test]
async fn only_the_earlier_change_that_a_fix_needs_goes_first() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(3, "Tidy the largest", [index_fix()]);
    repo.squash_pr(4, "Report only the total", [rename_total()]);
    repo.squash_pr(5, "Fix the division", [division_fix()]);
    repo.squash_pr(6, "Fix the report", [fix_report()]);

    let none = plan(&repo, json!({"pr": 6, "max_prerequisites": 0})).await;
    assert_snapshot!(shown(&none), @r#"- 6 fix conflict It conflicts in src/sum.rs. Its code applies after #4 "Report only the total": more than --max-prerequisites allows."#);
    let plan = plan(&repo, json!({"pr": [6, 5]})).await;
    assert_snapshot!(lines(&plan.rows().unwrap(), "position pr_number role title"), @r"
    1 4 prerequisite Report only the total
    2 5 fix Fix the division
    3 6 fix Fix the report
    ");
    carry_out(&repo, &plan);
}

#[tokio::test]
async fn a_change_that_was_dismissed_for_the_branch_is_no_prerequisite() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(4, "Report only the total\n\nBackport: no", [rename_total()]);
    repo.squash_pr(6, "Fix the report", [fix_report()]);
    assert_eq!(
        lines(&plan(&repo, json!({"pr": 6})).await.rows().unwrap(), "pr_number status needs"),
        "6 conflict -"
    );
}

#[tokio::test]
async fn a_conflict_is_set_aside_with_what_depends_on_it_and_the_rest_go_on() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.commit(
        "1.x",
        "Report nothing",
        [edit("src/sum.rs", "report_progress(items.len(), running_total)", "keep_quiet()")],
    );
    let first = repo.squash_pr(4, "Report only the total", [rename_total()]);
    repo.squash_pr(5, "Fix the report", [fix_report()]);
    repo.squash_pr(6, &format!("Fix the index\n\nFixes: {first}"), [index_fix()]);
    repo.squash_pr(7, "Fix the division", [division_fix()]);

    let plan = plan(&repo, json!({"pr": "4,5,6,7"})).await;
    assert_snapshot!(lines(&plan.rows().unwrap(), "position pr_number status conflict_kind"), @r"
    1 7 clean -
    - 4 conflict code
    - 5 blocked -
    - 6 blocked -
    ");
    carry_out(&repo, &plan);
    assert_eq!(picked_log(&repo, 1), "Dev: Fix the division (#7) []");
}

#[tokio::test]
async fn a_conflict_in_only_a_test_or_a_changelog_is_called_that_and_brings_no_feature() {
    let repo = Repo::empty();
    repo.commit(
        "main",
        "Start",
        [add("src/sum.rs", SUM), add("tests/sum.rs", "one\n"), add("NEWS", "old\n")],
    );
    repo.fork("1.x");
    repo.squash_pr(
        4,
        "Add a feature",
        [add("src/new.rs", "new\n"), add("tests/sum.rs", "two\n"), add("NEWS", "new\n")],
    );
    repo.squash_pr(5, "Fix the total", [overflow_fix(), add("tests/sum.rs", "three\n")]);
    repo.squash_pr(6, "Fix the index", [index_fix(), add("NEWS", "newer\n")]);
    assert_snapshot!(shown(&plan(&repo, json!({"pr": [5, 6]})).await), @r"
    - 5 fix conflict It conflicts only in a test: tests/sum.rs.
    - 6 fix conflict It conflicts only in a changelog: NEWS.
    ");
    assert_eq!(lines(&repo.gap_rows(5).await, "applies needs"), "conflict []");
}

#[tokio::test]
async fn renames_are_followed_where_git_follows_them() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(4, "Move the sums", [rename("src/sum.rs", "core/sum.rs")]);
    repo.squash_pr(
        5,
        "Fix the total",
        [overflow_fix().at("core/sum.rs"), add("core/limit.rs", "const LIMIT: u32 = 9;\n")],
    );
    let moved = plan(&repo, json!({"pr": 5})).await;
    assert_eq!(shown(&moved), "1 5 fix clean -");
    assert_eq!(lines(&repo.gap_rows(5).await, "applies"), "conflict", "plain git stops at the new file");
    carry_out(&repo, &moved);
    assert_eq!(repo.git(&["ls-tree", "-r", "--name-only", "1.x"]), "src/limit.rs\nsrc/sum.rs");

    // The lake still follows the file, but it has grown too much for git.
    let more: String = (0..60).map(|n| format!("fn helper_number_{n}() {{}}\n")).collect();
    repo.squash_pr(6, "Add helpers", [edit("core/sum.rs", "fn total", &format!("{more}fn total"))]);
    repo.squash_pr(7, "Fix the index", [index_fix().at("core/sum.rs")]);
    let grown = plan(&repo, json!({"pr": 7, "max_prerequisites": 0})).await;
    assert_eq!(lines(&grown.rows().unwrap(), "status conflicts"), r#"conflict ["core/sum.rs"]"#);
    assert_eq!(lines(&repo.gap_rows(7).await, "applies"), "conflict");
}

#[tokio::test]
async fn fixes_are_chosen_by_likelihood_or_by_commit_and_those_that_are_there_are_left() {
    let repo = Repo::with_releases(&["1.x"]);
    let commits = repo.merge_pr("main", 5, "two", "Fix two things", [overflow_fix(), division_fix()]);
    let index = repo.squash_pr(6, "Fix the index", [index_fix()]);
    assert_eq!(shown(&plan(&repo, json!({})).await), "");
    assert_eq!(shown(&plan(&repo, json!({"likelihood": 0.2})).await), "1 5 fix clean -\n2 6 fix clean -");
    assert_eq!(shown(&plan(&repo, json!({"likelihood": 1})).await), "");

    repo.cherry_pick("1.x", &index);
    let one = plan(&repo, json!({"commit": [commits[1], index]})).await;
    assert_eq!(
        lines(&one.rows().unwrap(), "status commits"),
        format!("clean [{:?}]\nalready_applied []", commits[1])
    );
    carry_out(&repo, &one);
    let rest = plan(&repo, json!({"pr": 5})).await;
    assert_eq!(lines(&rest.rows().unwrap(), "commits"), format!("[{:?}]", commits[0]));
}

#[tokio::test]
async fn titles_authors_and_branch_names_stay_text_in_the_script_and_the_pull_request() {
    let branch = "1.x'$(touch${IFS}ran)`id`\"";
    let repo = Repo::with_releases(&[branch]);
    let title = "Fix it's \"$(touch ran)\" `touch ran` <b>[x](y)\r touch ran \u{1b}[2J";
    repo.fork("topic");
    repo.commit("topic", &format!("{title}\n\n'\ntouch ran\n#"), [overflow_fix()]);
    by(&repo, "O'Neil $(touch ran)");
    repo.on("main", &["merge", "--no-ff", "--no-commit", "topic"]);
    repo.commit("main", &format!("Merge pull request #7 from a/topic\n\n{title}"), [index_fix()]);
    repo.commit(branch, "Clash", [add("a\ntouch ran", "one\n")]);
    repo.squash_pr(8, title, [add("a\ntouch ran", "two\n")]);
    repo.ingest_with(|options| options.branches = vec![branch.into()]).await;

    let run = |flag| repo.run(&["backport-plan", "--branch", branch, "--pr", "7,8", flag]).ok();
    let (script, text) = (run("--script"), run("--pull-request"));
    repo.shell(&script).ok();
    assert!(!repo.path().join("ran").exists());
    assert!(repo.git(&["branch", "--show-current"]).starts_with(&format!("picks-for-{branch}-")));
    assert!(
        repo.git(&["log", "-1", "--format=%an %s"])
            .starts_with("O'Neil $(touch ran) Fix it's \"$(touch ran)\"")
    );
    assert!(text.contains(r"&lt;b&gt;\[x\](y)") && text.lines().count() == 7, "{text}");
    assert!(!(script + &text).contains('\u{1b}'));
}

#[tokio::test]
async fn a_plan_that_cannot_be_made_names_the_cause() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix CVE-2025-0007", [overflow_fix()]);
    let error = |flags: &str| {
        repo.run(&[&["backport-plan"], &flags.split(' ').collect::<Vec<_>>()[..]].concat()).error()
    };
    let flags = [
        "--pr 7",
        "--branch 9",
        "--branch 1.x --pr 8",
        "--branch 1.x --commit 0000",
        "--branch 1.x --likelihood 50",
    ];
    assert_snapshot!(flags.map(error).join("\n"), @r#"
    name the branch to pick onto with --branch
    no ingested branch matches "9"; the lake has main, 1.x (add one with `prlake ingest --branch`)
    no merged pull request #8 is in the lake; check the number, ingest again, or give --commit
    no ingested branch has a commit 0000; check the id, or ingest again
    likelihood takes a number from 0 to 1, not "50"
    "#);
    std::fs::remove_dir_all(repo.path()).unwrap();
    let refusal = ask(&repo.engine(), "backport_plan", json!({"branch": "1.x"})).await.unwrap_err();
    assert!(refusal.to_string().starts_with("a plan tries its picks in the clone"), "{refusal}");
}
