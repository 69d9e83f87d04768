//! Whether an issue exists already.

use serde_json::json;

use crate::support::*;

const TITLE: &str = "Average panics on an empty slice";
const BODY: &str =
    "Calling average with no items divides by zero in src/sum.rs, and the worker thread aborts.";

fn repo() -> Repo {
    let repo = Repo::with_releases(&[]);
    repo.squash_pr(3, "APP-1: Guard the average of an empty slice", [division_fix()]);
    repo.link_tracker(&format!(
        "key,title,body,state,closed_at\nAPP-1,{TITLE},\"{BODY}\",closed,2025-01-01\n\
         APP-2,Colours are too pale,The legend cannot be read on a projector in daylight.,open,\n\
         APP-3,Export drops the header,Spreadsheets open the saved table without its column names.,closed,2022-01-01\n"
    ));
    repo
}

#[tokio::test]
async fn a_duplicate_needs_more_than_its_title_and_otherwise_pull_requests_are_named() {
    let repo = repo();
    let body = "With no items, average divides by zero and the thread aborts.";
    let answer = repo
        .try_op("duplicate_check", json!({"title": "average panics when empty", "body": body}))
        .await
        .unwrap();
    assert_eq!(
        lines(&answer.rows().unwrap(), "key verdict state fixed_by"),
        r#"APP-1 duplicate_of closed ["3"]"#
    );
    assert_eq!(answer.envelope().unwrap()["related_prs"], json!([]));

    let envelope = repo.try_op("duplicate_check", json!({"title": TITLE})).await.unwrap().envelope().unwrap();
    assert_eq!(envelope["verdict"], "related");
    assert_eq!(lines(envelope["related_prs"].as_array().unwrap(), "pr_number verdict"), "3 related");
    insta::assert_snapshot!(repo.run(&["duplicate-check", "--title", TITLE]).ok());
}

#[tokio::test]
async fn an_issue_that_was_closed_long_ago_is_only_related_and_none_is_its_own_duplicate() {
    let repo = repo();
    let text = "Export drops the header\nSpreadsheets open the saved table without its column names.";
    let rows = repo.op("duplicate_check", json!({"body": text})).await;
    let evidence = r#"["100% of the title","100% of the text","closed too long ago to be a duplicate"]"#;
    assert_eq!(lines(&rows, "key verdict evidence"), format!("APP-3 related {evidence}"));

    let own = repo.try_op("duplicate_check", json!({"issue": "app-1"})).await.unwrap();
    assert_eq!((own.verdict(), own.items.num_rows()), (Some("none"), 0));
    let pulls = own.parts[0].related_prs.as_ref().unwrap();
    assert!(lines(pulls, "pr_number evidence").starts_with(r#"3 ["also closes APP-1""#));
    let unknown = repo.try_op("duplicate_check", json!({"issue": "APP-9"})).await.unwrap_err();
    assert!(unknown.to_string().starts_with("no tracker has an issue APP-9"));
}

#[tokio::test]
async fn with_no_tracker_the_answer_says_that_nothing_was_compared() {
    let repo = Repo::with_releases(&[]);
    let gate = repo.run(&["duplicate-check", "--title", TITLE, "--fail-on", "related"]).error();
    assert!(gate.starts_with("the lake has no issues, so the check cannot pass"));
    let answer = repo.try_op("duplicate_check", json!({"title": TITLE})).await.unwrap();
    assert_eq!((answer.verdict(), causes(&answer, "issues").as_str()), (Some("none"), "no_tracker"));
}

#[tokio::test]
async fn text_without_spaces_and_long_words_of_any_script_have_terms() {
    let terms =
        Repo::with_releases(&[]).sql("SELECT search_terms('连接池pool Производительность') AS terms").await;
    assert_eq!(terms, "连接 接池 pool производительность");
}
