//! Whether a pull request exists already.

use prlake::datasets::tables::{ForgeItem, Timestamp};
use prlake::{Answer, Row};
use serde_json::json;

use crate::support::*;

const TITLE: &str = "Saturate the running total on overflow";

/// #7 is the fix of the overflow.
fn repo() -> Repo {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(5, "Add a pool of connections", [add("src/pool.rs", "fn take() {}\n")]);
    repo.squash_pr(7, &format!("{TITLE}\n\nFixes #40."), [overflow_fix()]);
    repo.squash_pr(8, "Describe the flags", [add("README.md", "Flags\n")]);
    repo
}

fn pull(repo: &Repo, number: i64, state: &str, title: &str, path: &str) -> ForgeItem {
    let now: Timestamp = repo.git(&["log", "-1", "--format=%cI", "main"]).parse().unwrap();
    ForgeItem {
        kind: "pr".into(),
        state: state.into(),
        base_branch: Some("main".into()),
        files: Some(vec![path.into()]),
        updated_at: now,
        closed_at: (state != "open").then_some(now),
        ..issue(number, title)
    }
}

/// The verdict, and the first item with its evidence.
fn first(answer: &Answer) -> String {
    let rows = answer.rows().unwrap();
    format!("{} {}", answer.verdict().unwrap(), lines(&rows[..rows.len().min(1)], "pr_number state evidence"))
}

async fn check(repo: &Repo, draft: Row) -> String {
    first(&repo.try_op("pr_check", draft).await.unwrap())
}

#[tokio::test]
async fn a_duplicate_needs_more_than_its_title_and_more_than_a_file_and_a_few_words() {
    let repo = repo();
    let answer = repo.try_op("pr_check", json!({"title": TITLE, "path": "./src/sum.rs"})).await.unwrap();
    assert_eq!(first(&answer), r#"duplicate_of 7 merged ["100% of the title","its only file"]"#);
    assert_eq!(causes(&answer, "open_pull_requests"), "no_forge_data");
    assert_eq!(answer.epistemic(), prlake::Epistemic::Heuristic);

    assert_eq!(check(&repo, json!({"title": TITLE})).await, r#"related 7 merged ["100% of the title"]"#);
    let few = json!({"title": "Log the total before sorting large inputs", "path": "src/sum.rs"});
    assert!(check(&repo, few).await.starts_with("related 7"));
    // The nearest are listed under `none` too.
    let far = json!({"title": "Add a dark theme to the site", "path": "web/theme.css"});
    assert!(check(&repo, far).await.starts_with("none 5 merged"));
}

#[tokio::test]
async fn an_old_reverted_or_mass_change_is_no_duplicate() {
    let (repo, draft) = (repo(), json!({"title": TITLE, "path": "src/sum.rs"}));
    repo.wait_days(364);
    repo.squash_pr(9, "Describe more", [add("NEWS", "1\n")]);
    assert!(check(&repo, draft.clone()).await.starts_with("duplicate_of 7"));
    repo.wait_days(2);
    repo.squash_pr(10, "Describe all", [add("NEWS", "2\n")]);
    let old =
        r#"related 7 merged ["100% of the title","its only file","merged too long ago to be a duplicate"]"#;
    assert_eq!(check(&repo, draft).await, old);

    let title = "Guard the division against empty input";
    repo.revert("main", &repo.squash_pr(11, title, [division_fix()]));
    let rows = repo.op("pr_check", json!({"title": title, "path": "src/sum.rs"})).await;
    let undone: Vec<Row> = rows.into_iter().filter(|row| row["pr_number"] == 11).collect();
    assert_eq!(
        lines(&undone, "verdict evidence"),
        r#"related ["100% of the title","its only file","since reverted"]"#
    );

    let paths = |count| (0..count).map(|at| format!("lib/part{at}.rs")).collect::<Vec<_>>();
    let title = "Reformat every module with wider margins";
    repo.squash_pr(12, title, paths(201).iter().map(|path| add(path, "fn a() {}\n")));
    let mass = r#"related 12 merged ["100% of the title","its 201 files are too many to count"]"#;
    assert_eq!(check(&repo, json!({"title": title, "path": paths(201)})).await, mass);
}

#[tokio::test]
async fn an_open_pull_request_can_be_the_duplicate_and_a_closed_one_is_at_most_related() {
    let repo = repo();
    let (open, closed, stale) =
        ("Evict idle sockets eagerly", "Resize buckets lazily", "Shuffle peers at startup");
    let mut items = vec![
        pull(&repo, 20, "open", open, "src/pool.rs"),
        pull(&repo, 21, "closed", closed, "src/table.rs"),
        pull(&repo, 22, "closed", stale, "src/peers.rs"),
        ForgeItem { base_branch: Some("1.x".into()), ..pull(&repo, 23, "open", open, "src/pool.rs") },
    ];
    items[2].closed_at = items[2].closed_at.map(|at| at - chrono::TimeDelta::days(181));
    repo.put(items).await;

    let draft = |title: &str, path: &str| json!({"title": title, "path": path});
    assert!(check(&repo, draft(open, "src/pool.rs")).await.starts_with("duplicate_of 20 open"));
    let unmerged = r#"related 21 closed ["100% of the title","its only file","closed without merging"]"#;
    assert_eq!(check(&repo, draft(closed, "src/table.rs")).await, unmerged);
    assert_eq!(check(&repo, draft(stale, "src/peers.rs")).await, "none ");
    // A pull request is neither its own duplicate, nor one of its backport.
    assert!(check(&repo, json!({"pr": 20})).await.starts_with("related 5"));
    assert_eq!(check(&repo, json!({"pr": 23})).await, "none ");
    let backport = json!({"title": open, "path": "src/pool.rs", "branch": "1.x"});
    assert!(check(&repo, backport).await.starts_with("duplicate_of 23"));
}

#[tokio::test]
async fn a_shared_issue_the_same_edits_a_symbol_and_an_old_name_all_count() {
    let repo = repo();
    assert_eq!(check(&repo, json!({"issue": 40})).await, r#"related 7 merged ["also closes 40"]"#);
    let named = json!({"title": "Stop the wrap around, fixes #40", "path": "src/sum.rs"});
    assert!(check(&repo, named).await.starts_with(r#"duplicate_of 7 merged ["also closes 40""#));
    assert!(
        check(&repo, json!({"title": "Be careful", "symbol": "running_total"})).await.contains(" 7 merged")
    );

    let diff = repo.git(&["diff", "main~2", "main~1"]);
    let edits = r#"duplicate_of 7 merged ["100% of the same edits","its only file"]"#;
    assert_eq!(check(&repo, json!({"diff": diff.replace('\n', "\r\n")})).await, edits);
    let other = diff.replace("running_total.saturating_add(item)", "item + running_total * weight_of(item)");
    assert!(check(&repo, json!({"diff": other})).await.starts_with("related 7"));

    repo.squash_pr(9, "Move it", [rename("src/sum.rs", "src/math/sum.rs")]);
    assert!(
        check(&repo, json!({"title": TITLE, "path": "src/math/sum.rs"})).await.starts_with("duplicate_of 7")
    );
}

#[test]
fn the_current_branch_is_the_draft_and_a_duplicate_fails_the_gate() {
    let repo = repo();
    repo.git(&["branch", "mine", "main~2"]);
    repo.commit("mine", "Keep sums from wrapping", [overflow_fix()]);

    let failed = repo.run(&["pr-check", "--fail-on", "duplicate-of", "--limit", "1"]);
    assert_eq!(failed.code, 1, "{}", failed.err);
    insta::assert_snapshot!(failed.out);
    let passed =
        repo.run(&["pr-check", "--title", TITLE, "--fail-on", "duplicate_of", "--format", "json"]).ok();
    let envelope: Row = serde_json::from_str(&passed).unwrap();
    assert_eq!(lines(&[envelope], "verdict gate"), "related pass");
    assert_eq!(repo.run(&["pr-check", "--title", TITLE, "--fail-on", "related"]).code, 1);
}

#[tokio::test]
async fn a_wrong_draft_names_its_cause() {
    let (repo, mut messages) = (repo(), Vec::new());
    for draft in [
        json!({"title": " "}),
        json!({"pr": 99}),
        json!({"commit": "nowhere"}),
        json!({"diff": "not a diff"}),
        json!({"title": "Fix", "branch": "9.x"}),
        json!({"title": "x".repeat(2001)}),
    ] {
        messages.push(repo.try_op("pr_check", draft).await.unwrap_err().to_string());
    }
    insta::assert_snapshot!(messages.join("\n"));
}

#[tokio::test]
async fn a_lake_with_no_stored_terms_gives_the_same_answers_and_its_next_ingest_stores_them() {
    let repo = repo();
    let questions = [
        ("pr_check", json!({"title": TITLE, "path": "src/sum.rs"})),
        ("bisect_candidates", json!({"text": "The running total saturates in the pool"})),
    ];
    repo.ingest().await;
    let answers = async || {
        let mut rows = Vec::new();
        for (op, arguments) in &questions {
            rows.push(ask(&repo.engine(), op, arguments.clone()).await.unwrap().rows().unwrap());
        }
        rows
    };
    let (stored, path) = (answers().await, repo.lake().join("_snapshots").join(format!("{:020}.json", 1)));
    let mut snapshot: Row = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    snapshot["repos"]["tool"]["tables"].as_object_mut().unwrap().retain(|name, _| !name.ends_with("_terms"));
    write_as_earlier_release(&path, snapshot);

    assert_eq!(repo.engine().sql("SELECT * FROM edit_terms").await.unwrap().items.num_rows(), 0);
    assert_eq!(answers().await, stored);
    assert_eq!(repo.sql("SELECT count(*) AS edits FROM edit_terms").await, "3");
}

#[tokio::test]
async fn a_revert_and_a_pull_request_for_an_unknown_branch_are_no_duplicates() {
    let repo = repo();
    let revert = check(&repo, json!({"title": format!("Revert \"{TITLE}\""), "path": "src/sum.rs"})).await;
    assert!(
        revert.starts_with("related 7") && revert.contains("only one of the two is a revert"),
        "{revert}"
    );

    repo.put(vec![ForgeItem {
        base_branch: Some("0.9".into()),
        ..pull(&repo, 20, "open", TITLE, "src/sum.rs")
    }])
    .await;
    let answer = repo.try_op("pr_check", json!({"pr": 20})).await.unwrap();
    assert!(first(&answer).starts_with("related 7"));
    assert_eq!(causes(&answer, "changes_of_its_base_branch"), "not_ingested");
}

#[tokio::test]
async fn a_tracker_s_pull_request_has_its_issues_and_may_target_a_version() {
    let repo = Repo::with_releases(&["release/1.1"]);
    repo.link_tracker(
        "key,kind,state,title,body,fixes,files,base_branch\n20,pr,open,One,,APP-1,a.rs,\n21,pr,open,Two,,app-1,b.rs,\n\
         22,pr,open,Three,Fixes #104.,,c.rs,\n23,pr,open,Retry sockets with jitter,,,net.rs,1.1\n",
    );
    assert_eq!(check(&repo, json!({"pr": 20})).await, r#"related 21 open ["also closes APP-1"]"#);
    assert_eq!(check(&repo, json!({"issue": [104, "a("]})).await, r#"related 22 open ["also closes 104"]"#);
    let draft = json!({"title": "Retry sockets with jitter", "path": "net.rs", "branch": "1.1"});
    assert!(check(&repo, draft).await.starts_with("duplicate_of 23"));
}

#[tokio::test]
async fn an_issue_is_closed_by_its_whole_number_key_or_link() {
    let repo = Repo::with_releases(&["release/1.1"]);
    for (text, issues) in [
        ("Fixes #12. CLOSES: app-7", "12 APP-7"),
        ("resolved [APP-1](https://a.test/browse/APP-1)", "APP-1"),
        ("Fixed https://a.test/browse/APP-2, like APP-3", "APP-2"),
        ("Fixes other/lib#2, fixes 12 typos, prefixes #3, closes #4", "4"),
    ] {
        let query = format!("SELECT array_to_string(closed_issues('{text}'), ' ') AS issues");
        assert_eq!(repo.sql(&query).await, issues);
    }
}

#[tokio::test]
async fn a_key_in_a_draft_counts_only_if_a_tracker_has_its_project() {
    let repo = repo();
    repo.link_tracker("key,kind,state,title,files\n20,pr,open,Document UTF-8 locales,a.md\n21,pr,open,APP-2 Pad,b.rs\nAPP-1,issue,open,Hang,\n");
    let draft = |title| json!({"title": title, "path": "src/text.rs"});
    assert!(!check(&repo, draft("Fix UTF-8 decoding")).await.contains("closes"));
    assert!(check(&repo, draft("Fix APP-2 by trimming")).await.contains("also closes APP-2"));
}
