//! The gate, dismissals and stored reports.

use serde_json::{Value, json};

use crate::support::*;

fn with_marked_gap() -> (Repo, String) {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    repo.squash_pr(6, "Fix indexing", [index_fix()]);
    let fix = repo.squash_pr(7, "Fix overflow\n\nCc: stable", [overflow_fix()]);
    (repo, fix)
}

#[test]
fn the_gate_fails_on_a_wanted_gap_until_it_is_picked_or_dismissed() {
    let (repo, fix) = with_marked_gap();
    let gate = || repo.run(&["backport-gaps", "--check"]).code;
    assert_eq!((repo.run(&["backport-gaps"]).code, gate()), (0, 1));
    assert_eq!(repo.run(&["backport-gaps", "--fail-on", "pending,Unknown"]).code, 0);

    repo.cherry_pick("2.x", &fix);
    repo.switch("main");
    assert_eq!(gate(), 1);
    for _ in 0..2 {
        repo.run(&["dismiss", "--pr", "7", "--branch", "1", "--reason", "Changes \"the\" format"]).ok();
    }
    let file = std::fs::read_to_string(repo.path().join(".prlake/dismissals.toml")).unwrap();
    assert_eq!(file, "[[dismissal]]\npr = 7\nbranches = [\"1.x\"]\nreason = 'Changes \"the\" format'\n");
    assert_eq!(gate(), 0);

    // Once committed, the dismissal travels with the lake.
    repo.commit("main", "Dismiss", []);
    repo.run(&["ingest"]).ok();
    std::fs::remove_dir_all(repo.path()).unwrap();
    let out =
        Outcome::of(prlake(repo.home()).args(["backport-gaps", "--check", "--format=json", "--lake=lake"]))
            .ok();
    let envelope: Value = serde_json::from_str(&out).unwrap();
    assert_eq!(envelope["verdict"], "pass");
    assert!(
        lines(envelope["items"].as_array().unwrap(), "pr_number branch verdict dismissed")
            .contains("7 1.x gap Changes \"the\" format")
    );
}

#[test]
fn pending_and_unknown_rows_fail_the_gate_too() {
    let home = tempfile::tempdir().unwrap();
    Outcome::of(prlake(home.path()).args(["demo", "."])).ok();
    for (fail_on, rows) in [("gap", 5), ("pending", 1), ("unknown", 1)] {
        let gate =
            Outcome::of(prlake(home.path()).args(["backport-gaps", "--lake", "lake", "--fail-on", fail_on]));
        assert_eq!(gate.code, 1);
        assert!(
            gate.out.contains(&format!("The check fails. Open rows of wanted fixes: {rows}.")),
            "{}",
            gate.out
        );
    }
}

#[tokio::test]
async fn storing_twice_keeps_one_report_which_reads_back_the_same() {
    let (repo, fix) = with_marked_gap();
    let error = repo.try_op("backport_gaps", json!({"stored": true})).await.unwrap_err();
    assert_eq!(error.to_string(), "no report is stored yet; run `prlake backport-gaps --store` first");

    repo.op("backport_gaps", json!({"store": true})).await;
    let fresh = repo.op("backport_gaps", json!({"store": true})).await;
    assert_eq!(lines(&fresh, "pr_number branch verdict"), "7 2.x gap\n7 1.x gap\n6 2.x gap");
    assert_eq!(repo.op("backport_gaps", json!({"stored": true})).await, fresh);
    assert_eq!(repo.sql("SELECT count(*) AS n, count(DISTINCT day) AS days FROM backport_gaps").await, "3 1");
    assert_eq!(repo.run(&["backport-gaps", "--stored", "--check"]).code, 1);

    repo.ingest_with(|options| options.rebuild = true).await;
    assert_eq!(repo.op("backport_gaps", json!({"stored": true})).await, fresh);

    // It is read and not made again, so a later backport shows only once the report is replaced.
    repo.cherry_pick("2.x", &fix);
    let later = repo.op("backport_gaps", json!({})).await;
    assert_eq!(lines(&later, "pr_number branch verdict"), "7 1.x gap\n6 2.x gap\n7 2.x covered");
    assert_eq!(repo.op("backport_gaps", json!({"stored": true})).await, fresh);
    repo.op("backport_gaps", json!({"store": true})).await;
    assert_eq!(repo.op("backport_gaps", json!({"stored": true})).await, later);
    assert_eq!(repo.sql("SELECT count(*) AS n FROM backport_gaps").await, "3");
}

#[tokio::test]
async fn new_lists_what_changed_since_the_stored_report() {
    let (repo, fix) = with_marked_gap();
    repo.op("backport_gaps", json!({"store": true})).await;
    assert!(repo.op("backport_gaps", json!({"new": true})).await.is_empty());

    repo.cherry_pick("2.x", &fix);
    repo.squash_pr(8, "Fix division", [division_fix()]);
    let rows = repo.op("backport_gaps", json!({"new": true})).await;
    assert_eq!(lines(&rows, "pr_number branch previous_verdict verdict"), "8 2.x - gap\n7 2.x gap covered");
}

#[test]
fn all_repos_covers_the_lake_and_keeps_each_one_s_dismissals_apart() {
    let ((first, _), (second, _)) = (with_marked_gap(), with_marked_gap());
    first.run(&["ingest", "--name", "acme/first"]).ok();
    first.run(&["ingest", "--name", "acme/second", second.path().to_str().unwrap()]).ok();
    first.run(&["dismiss", "--pr", "7", "--reason", "No"]).ok();

    let all = first.run(&["backport-gaps", "--all-repos", "--check", "--store"]);
    assert_eq!(
        (all.code, all.out.matches("The check passes").count(), all.out.matches("The check fails").count()),
        (1, 1, 1)
    );
    let stored =
        "SELECT repo, count(*) AS n, count(dismissed) AS dismissed FROM backport_gaps GROUP BY 1 ORDER BY 1";
    assert_eq!(
        first.run(&["sql", stored, "--format", "csv"]).ok(),
        "repo,n,dismissed\nacme/first,3,2\nacme/second,3,0\n"
    );
    assert_eq!(first.run(&["backport-gaps", "--repo", "second", "--check"]).code, 1);
    let unnamed = Outcome::of(prlake(first.home()).args(["backport-gaps", "--lake", "lake"])).error();
    assert_eq!(
        unnamed,
        "the lake has 2 repositories; choose one with --repo, such as acme/first, acme/second"
    );
}

/// #7 is an old security fix, #8 an old unmarked one, and #9 a recent marked one.
fn with_old_gaps() -> Repo {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix overflow\n\nCVE-2025-1111", [overflow_fix()]);
    repo.squash_pr(8, "Fix indexing", [index_fix()]);
    repo.tag("main", "nightly");
    repo.wait_days(120);
    repo.squash_pr(
        9,
        "Fix the pool\n\nCc: stable",
        [add("pool/take.rs", "fn take() { wait_for_a_slot(); }\n")],
    );
    repo
}

#[tokio::test]
async fn a_wanted_gap_stays_however_old_it_is() {
    let repo = with_old_gaps();
    for (arguments, fixes, outside) in [
        (json!({}), "7\n9", 0),
        (json!({"since": "fork"}), "7\n9\n8", 0),
        (json!({"since": "nightly"}), "9", 1),
        (json!({"days": 30}), "9", 1),
    ] {
        let answer = repo.try_op("backport_gaps", arguments).await.unwrap();
        assert_eq!(lines(&answer.rows().unwrap(), "pr_number"), fixes);
        assert_eq!(answer.parts[0].summary[1]["before_range"], outside);
    }
    assert!(
        repo.run(&["backport-gaps", "--days", "30", "--store"]).ok().contains("outside that time range: 1.")
    );
    let wider = repo.run(&["backport-gaps", "--stored", "--since", "fork", "--check"]).error();
    assert!(wider.starts_with("the stored report starts on "), "{wider}");
    assert!(
        repo.run(&["backport-gaps", "--since", "v9"]).error().ends_with("a tag of the repository, or `fork`")
    );
}

#[tokio::test]
async fn fixes_are_dismissed_in_bulk_by_date_and_by_path() {
    let repo = with_old_gaps();
    let said = repo.run(&["dismiss", "--before", "1 March 2025", "--reason", "Old"]).err;
    assert!(said.contains("dismissed: 1, of which about security: 1. Still open: 1."), "{said}");
    repo.commit("main", "Dismiss the old ones", []);
    assert_eq!(repo.wanted_gaps().await, "9 1.x");

    repo.run(&["dismiss", "--path", "po", "--reason", "Another folder"]).ok();
    assert_eq!(repo.run(&["backport-gaps", "--check"]).code, 1);
    repo.run(&["dismiss", "--path", "pool/", "--reason", "Not shipped"]).ok();
    assert_eq!(repo.run(&["backport-gaps", "--check"]).code, 0);

    assert!(
        repo.run(&["dismiss", "--before", "2099-01-01", "--reason", "All"]).error().contains("in the future")
    );
    repo.write(".prlake/dismissals.toml", "[[dismissal]]\npr = 7\nbranches = []\nreason = 'None'");
    assert!(repo.run(&["backport-gaps", "--check"]).error().contains("`branches` is empty"));
}

#[tokio::test]
async fn a_trailer_dismisses_a_fix_and_a_sentence_does_not() {
    let repo = Repo::with_releases(&["1.x", "2.x"]);
    repo.squash_pr(7, "Fix CVE-2025-1111\n\nBackport: no", [overflow_fix()]);
    repo.squash_pr(8, "Fix CVE-2025-2222\n\nDo-not-backport: 1.x", [index_fix()]);
    repo.squash_pr(9, "Fix CVE-2025-3333\n\nDo not backport this without #8.", [division_fix()]);
    assert_eq!(repo.wanted_gaps().await, "9 2.x\n9 1.x\n8 2.x");
}

#[tokio::test]
async fn a_stored_report_keeps_its_scope_and_what_it_could_not_check() {
    let (repo, _) = with_marked_gap();
    repo.commit("1.x", "Add a table", [add("table.bin", "\0other")]);
    repo.squash_pr(8, "Fix the table\n\nCc: stable", [add("table.bin", "\0new")]);
    let fresh = repo.try_op("backport_gaps", json!({"store": true})).await.unwrap();
    let stored = repo.try_op("backport_gaps", json!({"stored": true, "scope": "fixes"})).await.unwrap();

    assert_eq!([causes(&fresh, "some_hunks"), causes(&stored, "some_hunks")], ["file_unreadable"; 2]);
    assert_eq!(lines(&stored.parts[0].summary, "branch unmarked_gaps"), "main -\n2.x 1\n1.x -");
}
