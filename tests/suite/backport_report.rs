//! Which rows a report has, and why.

use prlake::Repos;
use prlake::ops::BackportGaps;
use serde_json::json;

use crate::support::*;

fn source(name: &str) -> Edit {
    add(&format!("src/{name}.rs"), format!("fn {name}() {{\n    run_the_step_called_{name}();\n}}\n"))
}

#[tokio::test]
async fn each_row_says_why_it_is_in_scope_and_security_leads() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    repo.squash_pr(1, "Check paths\n\nSee CVE-2025-1234.", [source("a")]);
    repo.squash_pr(2, "Round up\n\nCc: stable@example.org", [source("b")]);
    let older = repo.squash_pr(3, "Retry once", [source("c")]);
    repo.cherry_pick("1.x", &older);
    repo.squash_pr(4, "fix: close the file", [source("d")]);
    repo.squash_pr(5, "BUG: stale cache", [source("e")]);
    repo.squash_pr(6, "Keep order", [source("f"), add("changelog/6.bugfix.rst", "Order")]);
    repo.squash_pr(7, "Sort keys\n\nFixes: 0123abcd (\"Add keys\")", [source("g")]);
    repo.squash_pr(8, "Add a flag", [source("h")]);
    repo.squash_pr(9, "Fix a typo", [source("i")]);
    repo.squash_pr(10, "Fix the release job", [add(".github/workflows/release.yml", "on: push")]);
    repo.squash_pr(11, "Pad\n\nBackport-to: 2.x", [source("j")]);

    let answer = repo.try_op("backport_gaps", json!({})).await.unwrap();
    insta::assert_snapshot!(lines(&answer.rows().unwrap(), "pr_number branch verdict tier why"), @r"
    1 2.x gap wanted security
    1 1.x gap wanted security
    11 2.x gap wanted marked
    3 2.x gap wanted on_older_branch
    2 2.x gap wanted marked
    2 1.x gap wanted marked
    6 2.x gap unmarked fix_fragment
    5 2.x gap unmarked fix_title
    4 2.x gap unmarked fix_title
    7 2.x gap unmarked fix_text
    ");
    assert_eq!(
        lines(&answer.parts[0].summary, "branch wanted_gaps unmarked_gaps no_source"),
        "main 0 - 0\n2.x 4 4 1\n1.x 2 - 0"
    );
    for (scope, rows) in [("wanted", 6), ("fixes", 14), ("all", 24)] {
        assert_eq!(repo.op("backport_gaps", json!({ "scope": scope })).await.len(), rows, "{scope}");
    }
}

#[tokio::test]
async fn policies_are_inferred_and_can_be_set() {
    let repo = Repo::with_releases(&["1.0.x", "1.1.x", "1.2.x"]);
    repo.tag("1.0.x", "v1.0.0");
    repo.wait_days(200);
    repo.commit("1.2.x", "Prepare", [add("VERSION", "1.2.0")]);
    repo.tag("1.2.x", "v1.2.0");
    repo.commit("main", "Go on", []);
    repo.fork("1.3.x");
    repo.tag("1.3.x", "v1.3.0");
    repo.wait_days(40);
    for (number, name) in [(4, "a"), (5, "b"), (6, "c")] {
        let hole = repo.squash_pr(number, &format!("Fix CVE-2025-111{number}"), [source(name)]);
        repo.cherry_pick("1.1.x", &hole);
    }
    repo.cherry_pick("1.3.x", &repo.squash_pr(7, "Fix overflow", [overflow_fix()]));

    let answer = repo.try_op("backport_gaps", json!({})).await.unwrap();
    insta::assert_snapshot!(lines(&answer.parts[0].summary, "branch policy basis"), @r"
    main active trunk
    1.3.x active newest
    1.2.x security between_maintained
    1.1.x security only_security_fixes
    1.0.x eol idle
    ");
    assert_eq!(open_wanted_rows(&answer), "6 1.3.x\n6 1.2.x\n5 1.3.x\n5 1.2.x\n4 1.3.x\n4 1.2.x");

    repo.commit("main", "Set policies", [add("prlake.toml", "[policies]\n'*' = 'eol'\n'1.2' = 'active'")]);
    assert_eq!(
        lines(&repo.op("backport_gaps", json!({})).await, "pr_number branch"),
        "6 1.2.x\n5 1.2.x\n4 1.2.x\n7 1.2.x"
    );
    assert_eq!(
        lines(&repo.op("backport_gaps", json!({"branch": "1.0"})).await, "pr_number branch"),
        "6 1.0.x\n5 1.0.x\n4 1.0.x\n7 1.0.x"
    );
}

#[tokio::test]
async fn the_window_counts_back_from_the_newest_change() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.wait_days(100);
    repo.squash_pr(8, "Fix indexing", [index_fix()]);

    for (arguments, fixes) in
        [(json!({}), "8"), (json!({"days": 120}), "8\n7"), (json!({"since": "1 Jan 2025"}), "8\n7")]
    {
        assert_eq!(lines(&repo.op("backport_gaps", arguments).await, "pr_number"), fixes);
    }
}

#[tokio::test]
async fn merged_is_not_released() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    let fix = repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.tag("1.x", "v1.0.0");
    repo.cherry_pick("1.x", &fix);
    repo.tag("1.x", "v1.0.1");
    repo.commit("1.x", "Later", []);
    repo.tag("1.x", "v1.0.2");
    repo.cherry_pick("2.x", &fix);

    assert_eq!(
        lines(&repo.gap_rows(7).await, "branch verdict first_tag"),
        "2.x covered -\n1.x covered v1.0.1"
    );
}

#[tokio::test]
async fn the_follow_up_of_a_backport_is_wanted() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    let fix = repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    let backport = repo.cherry_pick("2.x", &fix);
    repo.squash_pr(8, "Same for the index\n\nFollow-up to #7.", [index_fix()]);
    repo.squash_pr(
        9,
        "Fix the sum again",
        [edit("src/sum.rs", "saturating_add(item)", "checked_add(item).unwrap_or(u32::MAX)")],
    );

    let rows = repo.op("backport_gaps", json!({"scope": "wanted"})).await;
    assert_eq!(
        lines(&rows, "pr_number branch why follows_sha"),
        format!("9 2.x follow_up {backport}\n8 2.x follow_up {backport}")
    );
}

#[tokio::test]
async fn a_fix_that_the_trunk_reverted_is_not_asked_for_and_its_backport_gets_a_warning() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    let fix = repo.squash_pr(7, "Fix overflow\n\nCc: stable", [overflow_fix()]);
    repo.cherry_pick("1.x", &fix);
    let revert = repo.revert("main", &fix);

    let rows: Vec<_> =
        repo.op("backport_gaps", json!({})).await.into_iter().filter(|row| row["pr_number"] == 7).collect();
    assert_eq!(lines(&rows, "branch verdict trunk_revert_sha"), format!("1.x covered {revert}"));
    assert!(repo.run(&["backport-gaps"]).ok().contains("Backported, but since reverted on the trunk (1)"));

    repo.revert("main", &revert);
    assert_eq!(
        lines(&repo.gap_rows(7).await, "branch verdict tier trunk_revert_sha"),
        "2.x gap wanted -\n1.x covered wanted -"
    );
}

#[tokio::test]
async fn the_report_needs_no_clone_but_for_trials() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    let mut before = repo.op("backport_gaps", json!({})).await;
    assert_eq!(before[0]["applies"].take(), "clean");
    std::fs::remove_dir_all(repo.path()).unwrap();

    let after = repo.engine().run(&BackportGaps::default(), Repos::Only).await.unwrap();
    assert_eq!(after.rows().unwrap(), before);
    assert!(after.parts[0].skipped.iter().any(|skipped| skipped.cause == "no_mirror"));
}

#[test]
fn a_repository_with_no_release_branch_is_told_how_to_name_them() {
    let repo = Repo::with_releases(&["shipping"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    assert!(
        repo.run(&["backport-gaps"])
            .ok()
            .contains("No release branch was found. Name them with `prlake ingest <clone> --branch GLOB`.")
    );
    assert!(
        repo.run(&["backport-gaps", "--check"]).error().starts_with("there is no release branch to check")
    );

    repo.run(&["ingest", "--branch", "ship*"]).ok();
    assert!(repo.run(&["backport-gaps"]).ok().contains("#7   Fix overflow  shipping"));
}

#[tokio::test]
async fn a_version_names_its_closest_branch() {
    let repo = Repo::with_releases(&["2.x", "release/2.1"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    for (asked, branch) in [("2.1", "release/2.1"), ("v2.1.3", "release/2.1"), ("2.2", "2.x")] {
        let rows = repo.op("backport_gaps", json!({"branch": [asked], "scope": "fixes"})).await;
        assert_eq!(lines(&rows, "branch"), branch);
    }
}

#[tokio::test]
async fn stable_is_newer_than_oldstable() {
    let repo = Repo::with_releases(&["oldstable", "stable"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    assert_eq!(lines(&repo.op("backport_gaps", json!({})).await, "branch tier"), "stable unmarked");
}

#[tokio::test]
async fn security_fixes_and_marks_are_read_as_people_write_them() {
    let repo = Repo::with_releases(&["1.9", "2.0"]);
    let pin = |name: &str| add(&format!("{name}/requirements.txt"), format!("{name}==1.0.1\n"));
    let wanted = [
        ("Bump a to 1.0.1\n\nFixes CVE-2025-1111.", pin("a")),
        ("chore(deps): update b to 1.0.1 [security]", pin("b")),
        ("fix(security): check the path", source("c")),
        ("Pad\n\nBackport-to: stable", source("d")),
        ("Pad\n\nCc: dev@example.org, Stable Team <stable@example.org>", source("e")),
        ("Pad\n\nThis needs to be backported. It broke with Python 3.12.", source("f")),
        ("Pad\n\nSince libpad 2.0 it fails, so it should be backported to 1.9.", source("g")),
        ("Pad\n\nCc: stable@example.org # needs libpad 3.1", source("i")),
        ("Pad\n\nBackport: yes, it breaks on Python 3.12", source("j")),
    ];
    let count = wanted.len();
    for (number, (message, edit)) in (1..).zip(wanted) {
        repo.squash_pr(number, message, [edit]);
    }
    repo.squash_pr(
        20,
        "Bump h to 1.0.1\n\n<details>Release notes: 0.9 fixed CVE-2024-1111</details>",
        [pin("h")],
    );

    let gaps = repo.wanted_gaps().await;
    assert!(gaps.lines().count() == 2 * count && !gaps.contains("20"), "{gaps}");
}

#[tokio::test]
async fn a_script_or_a_fix_that_its_branch_took_back_is_not_wanted_elsewhere() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    let script = add("contrib/release.sh", "git tag --sign \"$version\"\n");
    repo.cherry_pick("1.x", &repo.squash_pr(7, "Fix the release script", [script]));
    repo.commit("1.x", "Fix overflow (#8)", [overflow_fix()]);
    assert_eq!(repo.wanted_gaps().await, "8 main\n8 2.x");

    repo.commit("1.x", "Go back", [overflow_fix().undone()]);
    assert_eq!(repo.wanted_gaps().await, "");
}

#[tokio::test]
async fn an_issue_on_gitlab_is_not_the_merge_request_with_its_number() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.cherry_pick(
        "1.x",
        &repo.commit("main", "Saturate\n\nSee merge request acme/tool!7", [overflow_fix()]),
    );
    repo.commit("main", "Take the last item\n\nCloses #7", [index_fix()]);
    assert_eq!(repo.sql("SELECT kind, target_number FROM links WHERE branch = 'main'").await, "closes 7");
    assert_eq!(repo.wanted_gaps().await, "");
}

#[tokio::test]
async fn a_security_fix_that_is_relanded_in_other_words_is_wanted_again() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.revert("main", &repo.squash_pr(7, "Fix CVE-2025-1111", [overflow_fix()]));
    assert_eq!(repo.wanted_gaps().await, "");

    let reworked = edit("src/sum.rs", "running_total + item", "add_within_limit(running_total, item)");
    let reland = repo.squash_pr(9, "Bound the sum\n\nRelands #7 for all platforms.", [reworked]);
    assert_eq!(repo.wanted_gaps().await, "7 1.x");
    repo.cherry_pick("1.x", &reland);
    assert_eq!(repo.wanted_gaps().await, "");
}
