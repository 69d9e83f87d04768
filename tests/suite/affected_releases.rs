//! The `affected_releases` op.

use serde_json::{Value, json};

use crate::support::*;

const SAFE: &str = "items.iter().copied()";
const FAULTY: &str = "items.iter().copied().skip(header_length)";

fn cause() -> Edit {
    edit("src/sum.rs", SAFE, FAULTY)
}

fn repair() -> Edit {
    edit("src/sum.rs", "skip(header_length)", "skip(checked_offset)")
}

async fn statuses(repo: &Repo, arguments: Value) -> String {
    repo.ingest().await;
    let live = ask(&repo.engine_without_ledger(), "affected_releases", arguments.clone()).await.unwrap();
    assert_eq!(repo.op("affected_releases", arguments).await, live.rows().unwrap());
    lines(&live.rows().unwrap(), "tag status reason")
}

/// The cause, #1, is in 2.0 and was backported to 1.0. The fix, #2, is in 3.0 and was backported to 2.0.
fn three_lines() -> Repo {
    let repo = Repo::with_releases(&["1.0.x"]);
    repo.tag("main", "v1.0.0");
    let cause = repo.squash_pr(1, "Skip the header", [cause()]);
    repo.cherry_pick("1.0.x", &cause);
    repo.tag("1.0.x", "v1.0.1");
    repo.fork("2.0.x");
    repo.tag("main", "v2.0.0");
    let fix = repo.commit("main", "Check the offset (#2)\n\nFixes #9", [repair()]);
    repo.cherry_pick("2.0.x", &fix);
    repo.tag("2.0.x", "v2.0.1");
    repo.tag("main", "v3.0.0");
    repo
}

#[tokio::test]
async fn each_release_is_judged_by_the_cause_and_the_fix_and_their_backports() {
    let repo = three_lines();
    let expected = "v1.0.0 not_affected cause_absent\nv1.0.1 affected cause_backported\nv2.0.0 affected cause_in_ancestry\n\
                    v2.0.1 fixed fix_backported\nv3.0.0 fixed fix_in_ancestry";
    let backport = repo.git(&["rev-parse", "2.0.x"]);
    for arguments in [json!({"pr": 2}), json!({"issue": 9}), json!({"commit": backport})] {
        assert_eq!(statuses(&repo, arguments).await, expected);
    }
    insta::assert_snapshot!(repo.run(&["affected-releases", "--pr", "2"]).ok(), @r#"
    #2 Check the offset

    Cause: #1 "Skip the header", of 2025-01-01. The lines that the fix repairs trace back to it.

    Branch  First affected  Last affected  First fixed
    ------  --------------  -------------  -----------
    1.0.x   v1.0.1          v1.0.1         none yet
    2.0.x   v2.0.0          v2.0.0         v2.0.1
    main    none                           v3.0.0
    "#);

    // It needs no clone, and a branch that is end-of-life is judged too.
    let engine = repo.engine();
    std::fs::remove_dir_all(repo.path()).unwrap();
    let sources =
        prlake::settings::Sources::default().with_variables([("PRLAKE_POLICIES".into(), "1.0.x=eol".into())]);
    let answer = ask(&engine.with_sources(sources), "affected_releases", json!({"pr": 2})).await.unwrap();
    assert_eq!(lines(&answer.rows().unwrap(), "tag status reason"), expected);
}

#[tokio::test]
async fn lines_are_traced_through_reformatting_renames_and_moves() {
    let repo = Repo::with_releases(&[]);
    repo.tag("main", "v1.0.0");
    repo.squash_pr(1, "Skip the header", [cause()]);
    repo.tag("main", "v1.1.0");
    repo.squash_pr(3, "Indent", [edit("src/sum.rs", "    for item", "        for  item")]);
    repo.squash_pr(4, "Rename", [rename("src/sum.rs", "src/total.rs")]);
    let text = std::fs::read_to_string(repo.path().join("src/total.rs")).unwrap();
    let (moved, rest) = text.split_once("\n\n").unwrap();
    repo.squash_pr(5, "Split", [add("src/total.rs", rest), add("src/moved.rs", format!("{moved}\n"))]);
    repo.tag("main", "v1.2.0");
    repo.squash_pr(2, "Check the offset", [repair().at("src/moved.rs")]);
    assert_eq!(
        statuses(&repo, json!({"pr": 2})).await,
        "v1.0.0 not_affected cause_absent\nv1.1.0 affected cause_in_ancestry\nv1.2.0 affected cause_in_ancestry"
    );
    let answer = repo.try_op("affected_releases", json!({"pr": 2})).await.unwrap();
    assert_eq!(lines(&answer.parts[0].summary, "cause_pr cause_basis"), "1 lines");
    assert_eq!(answer.parts[0].notes, ["No release has the fix yet."]);
}

#[tokio::test]
async fn a_fix_that_puts_a_line_back_is_caused_by_the_change_that_took_it_out() {
    let repo = Repo::with_releases(&[]);
    repo.tag("main", "v1.0.0");
    let removal = || edit("src/sum.rs", "    sorted_items.sort_unstable();\n    trace", "    trace");
    repo.squash_pr(1, "Sort less", [removal()]);
    repo.tag("main", "v1.1.0");
    repo.squash_pr(
        2,
        "Sort again",
        [edit("src/sum.rs", "    trace_sorting", "    sorted_items.sort_unstable();\n    trace_sorting")],
    );
    assert_eq!(
        statuses(&repo, json!({"pr": 2})).await,
        "v1.0.0 not_affected cause_absent\nv1.1.0 affected cause_in_ancestry"
    );
}

#[tokio::test]
async fn a_reverted_fix_leaves_later_releases_affected() {
    let repo = three_lines();
    repo.revert("2.0.x", "2.0.x");
    repo.tag("2.0.x", "v2.0.2");
    let rows = statuses(&repo, json!({"pr": 2})).await;
    assert!(rows.contains("v2.0.1 fixed fix_backported\nv2.0.2 affected fix_reverted\n"), "{rows}");
    let table = repo.run(&["affected-releases", "--pr", "2"]).ok();
    assert!(table.lines().any(|line| line.starts_with("2.0.x") && line.ends_with("none yet")), "{table}");
}

#[tokio::test]
async fn a_named_cause_does_not_clear_the_old_lines_of_a_security_fix() {
    for (body, first) in [("", "not_affected cause_absent"), ("CVE-2025-1234", "affected old_lines_present")]
    {
        let repo = Repo::with_releases(&[]);
        repo.tag("main", "v1.0.0");
        let cause = repo.squash_pr(1, "Skip the header", [cause()]);
        repo.tag("main", "v1.1.0");
        repo.commit("main", &format!("Allow for no items (#2)\n\n{body}\n\nFixes: {cause}"), [index_fix()]);
        assert_eq!(
            statuses(&repo, json!({"pr": 2})).await,
            format!("v1.0.0 {first}\nv1.1.0 affected cause_in_ancestry")
        );
    }
}

#[tokio::test]
async fn what_cannot_be_told_is_unknown() {
    let repo = Repo::with_releases(&[]);
    repo.commit("main", "Add a manifest", [add("requirements.txt", "parser==1.0\n")]);
    repo.tag("main", "v1.0.0");
    repo.git(&["branch", "gone"]);
    repo.commit("gone", "Patch it", [division_fix()]);
    repo.tag("gone", "v1.0.1");
    repo.squash_pr(2, "Update the parser", [edit("requirements.txt", "1.0", "1.1")]);
    repo.git(&["branch", "--delete", "--force", "gone"]);
    repo.tag("main", "v1.1.0");
    assert_eq!(
        statuses(&repo, json!({"pr": 2})).await,
        "v1.0.0 unknown cause_unknown\nv1.0.1 unknown not_ingested\nv1.1.0 fixed fix_in_ancestry"
    );
    let answer = repo.try_op("affected_releases", json!({"pr": 2})).await.unwrap();
    assert_eq!(causes(&answer, "some_releases"), "not_ingested");
}

#[tokio::test]
async fn a_trail_that_ends_in_unread_diffs_clears_no_release() {
    let repo = Repo::with_releases(&[]);
    repo.tag("main", "v1.0.0");
    repo.squash_pr(1, "Skip the header", [cause()]);
    repo.tag("main", "v1.1.0");
    repo.wait_days(100);
    repo.squash_pr(2, "Check the offset", [repair()]);
    repo.ingest_with(|options| options.since = Some("2025-03-01T00:00:00Z".parse().unwrap())).await;
    let answer = repo.try_op("affected_releases", json!({"pr": 2})).await.unwrap();
    let rows = lines(&answer.rows().unwrap(), "status");
    assert!(rows.starts_with("unknown\n") && !rows.contains("not_affected"), "{rows}");
}

#[tokio::test]
async fn the_osv_record_has_the_range_of_each_branch_and_can_be_imported() {
    let repo = three_lines();
    let text =
        repo.run(&["affected-releases", "--pr", "2", "--osv", "--url", "https://example.org/tool"]).ok();
    let record: Value = serde_json::from_str(&text).unwrap();
    let sha = |revision: &str| repo.git(&["rev-parse", revision]);
    let events = |kind: &str, mut shas: [String; 2]| {
        shas.sort();
        shas.map(|sha| json!({kind: sha}))
    };
    let events =
        [events("introduced", [sha("main~"), sha("1.0.x")]), events("fixed", [sha("main"), sha("2.0.x")])];
    assert_eq!(record["id"], format!("x_FIX-{}", &sha("main")[..12]));
    assert_eq!(record["modified"].as_str().unwrap().len(), "2025-01-01T00:00:00Z".len());
    assert_eq!(record["affected"][0]["versions"], json!(["v1.0.1", "v2.0.0"]));
    assert_eq!(
        record["affected"][0]["ranges"],
        json!([{"type": "GIT", "repo": "https://example.org/tool", "events": events.concat()}])
    );

    repo.write("../record.json", text);
    repo.run(&["advisory", "import", "../record.json"]).ok();
    let by_fix = statuses(&repo, json!({"pr": 2})).await;
    assert_eq!(statuses(&repo, json!({"advisory": record["id"]})).await, by_fix);
}
