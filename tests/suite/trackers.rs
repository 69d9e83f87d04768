//! What linked trackers add to the ops, and what happens when one fails.

use std::process::Command;

use serde_json::json;

use crate::support::*;

fn link(repo: &Repo, name: &str, text: &str, flags: &[&str]) {
    std::fs::write(repo.home().join(name), text).unwrap();
    repo.run(&[&["tracker", "link", &format!("../{name}")], flags].concat()).ok();
}

#[tokio::test]
async fn an_issue_finds_its_fix_by_a_record_or_by_its_key_in_the_text() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(2, "APP-1: Fix overflow", [overflow_fix()]);
    repo.squash_pr(3, "Fix division\n\nFor APP-12.", [division_fix()]);
    let pushed = repo.commit("main", "Fix indexing", [index_fix()]);
    let records = format!(
        "key,type,title,fixes\nAPP-1,Bug,Overflow,\nAPP-2,Bug,Zero,https://a.test/acme/tool/pull/3 other/lib#2\nAPP-3,Bug,Index,{}\n2,pr,Fix,APP-4\nAPP-4,Bug,Wraps,\n",
        &pushed[..8]
    );
    link(&repo, "jira.csv", &records, &[]);

    for (issue, title) in [
        ("app-1", "APP-1: Fix overflow"),
        ("APP-2", "Fix division"),
        ("APP-3", "Fix indexing"),
        ("APP-4", "APP-1: Fix overflow"),
    ] {
        assert_eq!(lines(&repo.op("backport_gap", json!({"issue": issue})).await, "title"), title);
    }
    let rows = repo.op("history", json!({"path": "src/sum.rs", "limit": 3})).await;
    assert_eq!(
        rows.iter().map(|row| lines(row["issues"].as_array().unwrap(), "title")).collect::<Vec<_>>(),
        ["Index", "Zero", "Overflow\nWraps"]
    );
}

#[tokio::test]
async fn a_fix_version_covers_only_where_the_code_does_not_say_otherwise() {
    let repo = Repo::with_releases(&["3.1", "3.10", "3.11", "3.12"]);
    let fix = repo.squash_pr(7, "Saturate\n\nFixes APP-1, and is like APP-2.", [overflow_fix()]);
    for branch in ["3.1", "3.10"] {
        repo.commit(
            branch,
            "Use a wider sum",
            [edit("src/sum.rs", "running_total = running_total + item;", "widen(&mut wide, item);")],
        );
    }
    let backport = repo.cherry_pick("3.12", &fix);
    repo.revert("3.12", &backport);
    link(
        &repo,
        "jira.csv",
        "key,title,status,fix versions\nAPP-1,Wraps,Done,\"3.10.2, 3.11, v3.12.0\"\nAPP-2,Other,Done,3.1.5\n",
        &[],
    );
    let rows = repo.op("backport_gap", json!({"pr": 7, "depth": "exact"})).await;
    assert_eq!(
        lines(&rows, "branch verdict reason"),
        "3.12 gap backport_reverted\n3.11 unknown record_conflicts\n3.10 covered fix_version\n3.1 gap code_diverged"
    );

    link(&repo, "jira.csv", "key,title,status,fix versions\nAPP-1,Wraps,In Review,3.10.2\n", &[]);
    let wanted =
        repo.op("backport_gaps", json!({"scope": "wanted", "depth": "exact", "branch": "3.10"})).await;
    assert_eq!(lines(&wanted, "branch verdict why"), "3.10 gap marked");
}

#[tokio::test]
async fn a_fix_version_does_not_vouch_for_a_later_change_an_unfixed_issue_or_another_product() {
    let repo = Repo::with_releases(&["1.0"]);
    repo.commit(
        "1.0",
        "Use a wider sum",
        [edit("src/sum.rs", "running_total = running_total + item;", "widen(&mut wide, item);")],
    );
    repo.tag("1.0", "v1.0.1");
    repo.wait_days(9);
    repo.squash_pr(7, "APP-1 Saturate", [overflow_fix()]);
    for (row, depth, reason) in [
        ("Done,Tool 1.0.2,", "exact", "fix_version"),
        ("Done,2.0 1.0.2,2025-01-10", "exact", "fix_version"),
        ("Done,1.0.2,", "symbol", "symbol_present"),
        ("Done,1.0.1,", "exact", "code_diverged"),
        ("Done,1.0.2,2025-01-05", "exact", "code_diverged"),
        ("Won't Fix,1.0.2,2025-02-01", "exact", "code_diverged"),
        ("Parked,1.0.2,2025-02-01", "exact", "code_diverged"),
        ("Done,android-sdk-1.0.2,", "exact", "code_diverged"),
    ] {
        link(&repo, "jira.csv", &format!("key,title,status,fix versions,resolved\nAPP-1,Wraps,{row}\n"), &[]);
        assert_eq!(
            lines(&repo.op("backport_gap", json!({"pr": 7, "depth": depth})).await, "reason"),
            reason,
            "{row}"
        );
    }
}

#[tokio::test]
async fn a_tracker_s_label_fails_the_gate_and_damaged_records_do_not_pass_it() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Saturate", [overflow_fix()]);
    let records = "key,type,title,status,labels,backport of,target branch\n7,pr,Fix,merged,backport 1.x,,\n9,pr,Port,Superseded,,7,1.x\n";
    link(&repo, "prs.csv", records, &[]);
    assert_eq!(repo.run(&["backport-gaps", "--fail-on", "gap"]).code, 1);

    let stored =
        std::fs::read_dir(repo.lake().join("tracker_items/repo=tool")).unwrap().next().unwrap().unwrap();
    std::fs::write(stored.path(), "damaged").unwrap();
    assert_eq!(
        ["--check", "--store", "--new"].map(|flag| repo.run(&["backport-gaps", flag]).code),
        [2, 2, 0]
    );
    link(&repo, "prs.csv", records, &[]);
    assert_eq!(repo.run(&["backport-gaps", "--check"]).code, 1);
}

#[tokio::test]
async fn a_tracker_s_backport_is_pending_and_then_a_record() {
    let repo = Repo::with_releases(&["release/1.2"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    let record = |state| {
        format!(
            r#"{{"key": 9, "title": "Port", "state": "{state}", "is_backport_pr": true, "upstream_pr_number": 7, "base_branch": "1.2"}}"#
        )
    };
    link(&repo, "prs.jsonl", &record("open"), &[]);
    assert_eq!(lines(&repo.gap_rows(7).await, "verdict backport_pr"), "pending 9");

    repo.commit(
        "release/1.2",
        "Port (#9)",
        [edit("src/sum.rs", "running_total + item", "checked(running_total, item)")],
    );
    link(&repo, "prs.jsonl", &record("merged"), &[]);
    assert_eq!(lines(&repo.gap_rows(7).await, "verdict backport_pr"), "covered 9");
}

#[tokio::test]
async fn the_primary_s_record_counts_and_unlinking_takes_only_its_own() {
    let repo = Repo::with_releases(&[]);
    repo.squash_pr(7, "Fix overflow\n\nFixes #5", [overflow_fix()]);
    repo.put(vec![issue(5, "From GitHub")]).await;
    let title = async || repo.op("history", json!({"pr": 7})).await[0]["issues"][0]["title"].clone();
    link(&repo, "old.csv", "id,title\n5,From the old one\n", &[]);
    link(&repo, "new.csv", "id,title\n5,From the new one\n", &[]);
    assert_eq!(title().await, "From the old one");
    repo.run(&["tracker", "link", "../new.csv", "--primary"]).ok();
    assert_eq!(title().await, "From the new one");
    repo.run(&["tracker", "link", "github", "--primary"]).ok();
    assert_eq!(title().await, "From GitHub");

    repo.run(&["tracker", "unlink", "new"]).ok();
    assert_eq!(repo.sql("SELECT tracker, precedence FROM tracker_items").await, "old 2");
    let listed = repo.run(&["tracker", "list"]).ok();
    assert_eq!(
        listed.lines().skip(2).map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>(),
        ["github", "old"]
    );
}

#[tokio::test]
async fn a_broken_slow_or_damaged_tracker_is_named_and_the_op_still_answers() {
    let repo = Repo::with_releases(&[]);
    repo.squash_pr(7, "APP-1: Fix overflow", [overflow_fix()]);
    link(&repo, "jira.csv", "key,title\nAPP-1,Wraps\n", &[]);
    let (file, history) = (repo.home().join("jira.csv"), || {
        let json = Outcome::of(repo.program().env("PRLAKE_TRACKER_SECONDS", "1").args([
            "history",
            "--pr",
            "7",
            "--format=json",
        ]))
        .ok();
        let envelope: prlake::Row = json.parse().unwrap();
        format!(
            "{} {}",
            envelope["items"][0]["issues"][0]["title"],
            lines(envelope["skipped"].as_array().unwrap(), "leg cause")
        )
    });
    std::fs::write(&file, "key,title\nAPP-1,Wraps around\n").unwrap();
    assert_eq!(history(), "\"Wraps around\" ");

    std::fs::write(&file, "key,title\nAPP-1,\n").unwrap();
    assert_eq!(history(), "\"Wraps around\" tracker jira tracker_unavailable");
    assert!(repo.run(&["status"]).ok().contains("line 2: it has no title"));
    std::fs::remove_file(&file).unwrap();
    Outcome::of(Command::new("mkfifo").arg(&file)).ok();
    assert_eq!(history(), "\"Wraps around\" tracker jira tracker_unavailable");
    assert!(repo.run(&["status"]).ok().contains("not read within 1 s"));

    std::fs::remove_file(&file).unwrap();
    assert_eq!(repo.run(&["ingest"]).code, 2);
    std::fs::write(&file, "key,title\nAPP-1,Mended\n").unwrap();
    assert_eq!(
        history(),
        "\"Wraps around\" tracker jira tracker_unavailable",
        "after three failures it is left alone"
    );
    repo.run(&["tracker", "link", "../jira.csv"]).ok();
    assert_eq!(history(), "\"Mended\" ");

    let stored =
        std::fs::read_dir(repo.lake().join("tracker_items/repo=tool")).unwrap().next().unwrap().unwrap();
    std::fs::write(stored.path(), "damaged").unwrap();
    assert_eq!(history(), "null tracker_items tracker_unavailable");
}
