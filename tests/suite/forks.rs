//! A fork, and the fixes of its upstream.

use insta::assert_snapshot;
use prlake::Row;
use serde_json::json;

use crate::support::*;

const COLUMNS: &str = "upstream_pr branch verdict tier";

/// An upstream with three fixes since the fork. The fork took #5 onto its trunk, and has a #6 of its own.
fn projects() -> (Repo, Repo) {
    let upstream = Repo::with_releases(&[]);
    let fork = upstream.forked();
    let taken = upstream.squash_pr(5, "Fix CVE-2025-0005", [overflow_fix()]);
    upstream.squash_pr(6, "Fix CVE-2025-0006", [division_fix()]);
    upstream.squash_pr(7, "Fix the index", [index_fix()]);
    upstream.fork("9.x");
    upstream.commit("9.x", "Release 9.0", [add("VERSION", "9\n")]);
    upstream.tag("9.x", "v9.0.0");
    upstream.switch("main");
    fork.git(&["fetch", upstream.path().to_str().unwrap(), "main"]);
    fork.on("main", &["cherry-pick", &taken]);
    fork.fork("1.x");
    fork.wait_days(400);
    fork.squash_pr(6, "Fix CVE-2026-0001 of the fork", [add("src/own.rs", "fn own() {}\n")]);
    fork.commit("1.x", "Fix CVE-2026-0001 of the fork (#6)", [add("src/own.rs", "fn own() {}\n")]);
    (upstream, fork)
}

fn add_remote(fork: &Repo, name: &str, upstream: &Repo) {
    fork.git(&["remote", "add", "--fetch", name, upstream.path().to_str().unwrap()]);
}

fn rows(fork: &Repo, flags: &[&str]) -> Vec<Row> {
    let printed = fork.run(&[&["backport-gaps", "--format=jsonl"], flags].concat()).ok();
    printed.lines().map(|line| line.parse().unwrap()).collect()
}

const REPORT: &str = "\
6 main gap wanted
6 1.x gap wanted
7 main gap unmarked
- 1.x covered wanted
5 main covered wanted
5 1.x covered wanted";

#[tokio::test]
async fn a_remote_a_path_and_a_url_give_the_same_report_and_are_remembered() {
    for form in ["remote", "remote/branch", "path", "url"] {
        let (upstream, fork) = projects();
        let path = upstream.path().display().to_string();
        let given = match form {
            "remote" => "upstream".into(),
            "remote/branch" => "upstream/main".into(),
            "path" => path,
            _ => format!("file://{path}#main"),
        };
        if form.starts_with("remote") {
            add_remote(&fork, "upstream", &upstream);
        }
        let before = files_below(&fork.path().join(".git"));
        assert_eq!(lines(&rows(&fork, &["--upstream", &given]), COLUMNS), REPORT, "{form}");
        assert_eq!(files_below(&fork.path().join(".git")), before);

        upstream.squash_pr(8, "Fix CVE-2025-0008", [add("src/limit.rs", "const LIMIT: u32 = 9;\n")]);
        fork.git(&["fetch", "--all"]);
        let stored = rows(&fork, &[]);
        assert!(lines(&stored, COLUMNS).starts_with("8 main gap wanted"), "{form}");
        let anew =
            ask(&fork.engine_without_ledger(), "backport_gaps", json!({})).await.unwrap().rows().unwrap();
        assert_eq!(
            lines(&stored, "merge_sha branch reason why"),
            lines(&anew, "merge_sha branch reason why")
        );
    }
}

#[tokio::test]
async fn nothing_is_asked_of_the_upstream_and_its_numbers_branches_and_tags_are_not_the_forks() {
    let (upstream, fork) = projects();
    add_remote(&fork, "upstream", &upstream);
    assert!(
        rows(&fork, &["--upstream", "upstream/main", "--scope", "all"])
            .iter()
            .all(|row| row["branch"] != "upstream/main")
    );
    assert_snapshot!(lines(&fork.op("branches", json!({})).await, "branch parent policy"), @r"
    upstream/main - upstream
    main upstream/main active
    1.x main active
    ");
    assert_eq!(fork.sql("SELECT count(*) AS tags FROM releases").await, "0");
    assert_snapshot!(fork.sql("SELECT branch, pr_number, upstream_pr FROM pr_history WHERE title LIKE 'Fix CVE%' ORDER BY ordinal").await, @r"
    main - 5
    main 6 -
    1.x - -
    upstream/main - 5
    upstream/main - 6
    ");
    assert_eq!(
        lines(&fork.gap_rows(6).await, "title branch verdict"),
        "Fix CVE-2026-0001 of the fork 1.x covered"
    );
    assert_eq!(
        lines(&fork.op("backport_gap", json!({"upstream_pr": 6})).await, "branch verdict"),
        "main gap\n1.x gap"
    );
    assert_eq!(lines(&fork.gap_rows(7).await, "title branch"), "Fix the index main\nFix the index 1.x");
    assert!(fork.run(&["backport-gaps", "--branch", "upstream/main"]).error().contains("only gives fixes"));
}

#[tokio::test]
async fn the_gate_fails_until_the_fix_is_picked_or_dismissed() {
    let (upstream, fork) = projects();
    let gate = || fork.run(&["backport-gaps", "--check"]).code;
    assert_eq!(gate(), 0);
    fork.run(&["ingest", "--upstream", upstream.path().to_str().unwrap()]).ok();
    assert_eq!(gate(), 1);
    assert!(
        fork.run(&["dismiss", "--pr", "6", "--reason", "No"])
            .error()
            .starts_with("both the fork and its upstream")
    );
    fork.run(&["dismiss", "--upstream-pr", "6", "--branch", "1.x", "--reason", "Too old"]).ok();
    assert_eq!(gate(), 1);

    // The clone lacks this fix, so the script has to fetch it.
    upstream.squash_pr(8, "Fix CVE-2025-0008", [add("src/limit.rs", "const LIMIT: u32 = 9;\n")]);
    fork.run(&["dismiss", "--upstream-pr", "8", "--branch", "1.x", "--reason", "Too old"]).ok();
    fork.shell(&fork.run(&["backport-plan", "--branch", "main", "--script"]).ok()).ok();
    fork.git(&["branch", "--force", "main", "HEAD"]);
    let open = open_wanted_rows(&fork.try_op("backport_gaps", json!({"branch": "main"})).await.unwrap());
    assert_eq!(open, "");
}

#[tokio::test]
async fn a_fork_with_only_a_trunk_can_be_checked_and_a_merge_or_a_revert_upstream_settles_a_fix() {
    let upstream = Repo::with_releases(&[]);
    let fork = upstream.forked();
    fork.commit("main", "Go our own way", [add("src/own.rs", "fn own() {}\n")]);
    upstream.squash_pr(5, "Fix CVE-2025-0005", [overflow_fix()]);
    add_remote(&fork, "source", &upstream);
    let gate = || fork.run(&["backport-gaps", "--check", "--upstream", "source"]).code;
    assert_eq!(gate(), 1);
    fork.on("main", &["merge", "--no-edit", "source/main"]);
    upstream.revert("main", &upstream.squash_pr(6, "Fix CVE-2025-0006", [division_fix()]));
    upstream.on(
        "main",
        &["commit", "--amend", "--message", &upstream.git(&["log", "-1", "--format=Take it back%n%n%b"])],
    );
    fork.git(&["fetch", "source"]);
    assert_eq!(gate(), 0);

    // A fix that the fork takes out again is open again.
    fork.commit("main", "Add plainly", [overflow_fix().undone()]);
    assert_eq!(gate(), 1);
}

#[tokio::test]
async fn a_fix_of_code_that_the_upstream_wrote_after_the_fork_is_no_gap() {
    let upstream = Repo::with_releases(&[]);
    let fork = upstream.forked();
    let new_line = "    let weighted_sum = weigh_items(items, default_weights);\n    sum_of_items / number";
    upstream.squash_pr(5, "Weigh the items", [edit("src/sum.rs", "    sum_of_items / number", new_line)]);
    upstream.squash_pr(
        6,
        "Fix the weights",
        [edit("src/sum.rs", "weigh_items(items, default_weights)", "weigh_checked(items)")],
    );
    let found = rows(&fork, &["--upstream", upstream.path().to_str().unwrap()]);
    assert_eq!(lines(&found, "upstream_pr verdict reason"), "6 not_affected introduced_later");
}

#[tokio::test]
async fn the_worker_fetches_the_upstream_again() {
    let (upstream, fork) = projects();
    fork.run(&["ingest", "--upstream", &format!("file://{}", upstream.path().display())]).ok();
    upstream.squash_pr(8, "Fix CVE-2025-0008", [add("src/limit.rs", "const LIMIT: u32 = 9;\n")]);
    let mut worker = fork.program();
    Outcome::of(worker.args(["worker", "--once"]).env("PRLAKE_REPOS", fork.path())).ok();
    assert!(lines(&rows(&fork, &["--stored"]), COLUMNS).starts_with("8 main gap wanted"));
}

#[tokio::test]
async fn a_wrong_upstream_names_the_cause_and_changes_nothing() {
    let (upstream, fork) = projects();
    add_remote(&fork, "source", &upstream);
    let stranger = Repo::empty();
    stranger.commit("main", "Another project", [add("README", "Hello\n")]);
    let error = |given: &str| fork.run(&["backport-gaps", "--upstream", given]).error();
    let given = ["nowhere/main", "source/gone", "main", stranger.path().to_str().unwrap()].map(str::to_owned);
    assert_snapshot!(given.map(|given| error(&given)).join("\n"), @r#"
    the upstream "nowhere/main" is no remote, branch, folder or URL; the clone's remotes are: source. Add one with `git remote add -f NAME URL`, or give the URL
    the clone has no branch source/gone of its remote source; run `git fetch source`, or check the name
    main is the trunk itself; give --upstream another project's branch, or name the fork's own trunk with `prlake ingest --trunk`
    upstream/main has no history in common with main, so this is no fork of it; check --upstream
    "#);
    assert!(rows(&fork, &[]).iter().all(|row| row["source_branch"] != "upstream/main"));
    let outside = Outcome::of(prlake(stranger.home()).args(["backport-gaps", "--upstream", "source"]));
    assert!(outside.error().starts_with("--upstream needs the fork's clone"));
}

#[tokio::test]
async fn a_fix_that_the_upstream_took_from_the_fork_keeps_the_fork_s_number() {
    let upstream = Repo::with_releases(&[]);
    let fork = upstream.forked();
    let own = fork.squash_pr(3, "Fix overflow", [overflow_fix()]);
    upstream.wait_days(1);
    upstream.git(&["fetch", fork.path().to_str().unwrap(), "main"]);
    upstream.cherry_pick("main", &own);
    fork.run(&["ingest", "--upstream", upstream.path().to_str().unwrap()]).ok();
    let numbers = "SELECT is_on_trunk, pr_number, upstream_pr FROM pr_history WHERE ordinal > 0 ORDER BY 1";
    assert_eq!(fork.sql(numbers).await, "false - -\ntrue 3 -");
}
