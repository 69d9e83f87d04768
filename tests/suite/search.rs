//! The `search` op.

use prlake::Row;
use prlake::datasets::tables::{ConversationComment, Review, SubmittedReview};
use serde_json::json;

use crate::support::*;

const TRACKER: &str = "key,title,body,kind,state,labels,fix_versions,fixes,files,created_at
APP-1,The total wraps,Large inputs overflow the sum. It prints a negative number.,bug,closed,Crash,1.4,,,2024-03-01
APP-2,Slow start,Nothing else.,bug,open,,,,,2024-04-01
8,Saturate on overflow,Another way.,pr,open,,,APP-1,lib/other.rs,2024-05-01
9,Check for overflow,Given up.,pr,closed,,,,src/sum.rs,2024-06-01
7,Fix overflow,,pr,merged,urgent,2.0,,,2024-07-01
";

fn with_tracker() -> Repo {
    let repo = Repo::with_releases(&["1.x"]);
    let message = "Fix overflow\n\nThe sum was wrong. See CVE-2025-1234 for the overflow.\n\nFixes APP-1";
    let fix = repo.squash_pr(7, message, [overflow_fix()]);
    repo.cherry_pick("1.x", &fix);
    repo.link_tracker(TRACKER);
    repo
}

async fn keys(repo: &Repo, arguments: Row) -> String {
    lines(&repo.op("search", arguments).await, "key").replace('\n', " ")
}

async fn sorted_keys(repo: &Repo, arguments: Row) -> String {
    let found = keys(repo, arguments).await;
    let mut found: Vec<_> = found.split(' ').collect();
    found.sort_unstable();
    found.join(" ")
}

#[tokio::test]
async fn a_rare_word_outranks_a_common_one_and_a_title_outranks_a_text() {
    let repo = Repo::with_releases(&[]);
    let titles = [
        "Tidy the pool\n\nIt had deadlocks.",
        "Avoid a deadlock",
        "Grow the pool",
        "Shrink the pool",
        "Name the pool",
        "Rename a thing",
    ];
    for (title, number) in titles.into_iter().zip(1..) {
        repo.squash_pr(number, title, [add("notes.md", title)]);
    }
    assert_eq!(keys(&repo, json!({"query": "deadlocking"})).await, "2 1");
    assert_eq!(keys(&repo, json!({"query": "pool deadlock"})).await, "1 2 5 4 3");
    assert_eq!(keys(&repo, json!({"query": "pool deadlock", "all_words": true})).await, "1");
    let answer = repo.try_op("search", json!({"query": "pool", "limit": 1})).await.unwrap();
    assert_eq!(answer.parts[0].notes, ["The best 1 of 4 hits are listed."]);
    assert_eq!(answer.epistemic(), prlake::Epistemic::Heuristic);
}

#[tokio::test]
async fn a_hit_has_a_snippet_and_its_records_and_a_backport_is_listed_under_its_original() {
    let repo = with_tracker();
    let changes = repo.op("search", json!({"query": "overflow", "kind": "change"})).await;
    assert_eq!(
        lines(&changes, "key branch backported_to snippet"),
        r#"7 main ["1.x"] See CVE-2025-1234 for the overflow."#
    );
    let records =
        |hit: &Row| lines(hit["records"].as_array().unwrap(), "relation key state labels fix_versions");
    assert_eq!(
        records(&changes[0]),
        "is 7 merged [\"urgent\"] [\"2.0\"]\ncloses APP-1 closed [\"Crash\"] [\"1.4\"]"
    );

    let issues = repo.op("search", json!({"query": "negative numbers"})).await;
    assert_eq!(lines(&issues, "kind key snippet"), "issue APP-1 It prints a negative number.");
    assert_eq!(records(&issues[0]), r#"is APP-1 closed ["Crash"] ["1.4"]"#);
    let pulls = repo.op("search", json!({"query": "saturate"})).await;
    assert_eq!(lines(pulls[0]["records"].as_array().unwrap(), "relation key"), "is 8\ncloses APP-1");

    let printed = repo.run(&["search", "--query", "overflow", "--kind", "change"]).ok();
    for line in [
        "#7 Fix overflow",
        "also on 1.x",
        "Closes APP-1 (closed; labels: Crash; fixed in 1.4): The total wraps",
    ] {
        assert!(printed.contains(line), "{printed}");
    }
}

#[tokio::test]
async fn each_filter_narrows_the_hits() {
    let repo = with_tracker();
    for (mut arguments, expected) in [
        (json!({}), "7 8 9 APP-1"),
        (json!({"kind": ["issue", "pr"]}), "8 9 APP-1"),
        (json!({"state": "open"}), "8"),
        (json!({"label": "crash"}), "APP-1"),
        (json!({"label": "urgent"}), "7"),
        (json!({"path": "./src/"}), "7 9"),
        (json!({"path": "lib/other.rs"}), "8"),
        (json!({"path": "sr"}), ""),
        (json!({"since": "2024-05-01", "until": "2024-06-01"}), "8"),
        (json!({"author": "@"}), "7"),
        (json!({"author": "nobody"}), ""),
    ] {
        arguments["query"] = "overflow".into();
        assert_eq!(sorted_keys(&repo, arguments.clone()).await, expected, "{arguments}");
    }
    let on_branch = repo.op("search", json!({"query": "overflow", "branch": "1.x"})).await;
    assert_eq!(lines(&on_branch, "kind branch"), "change 1.x\nissue -");
}

#[tokio::test]
async fn numbers_commit_messages_and_former_names_of_a_file_are_searched() {
    let repo = with_tracker();
    repo.squash_pr(12, "Note CVE-2025-12345", [rename("src/sum.rs", "core/math.rs")]);
    repo.merge_pr("main", 13, "topic", "Rework", [add("a.md", "a"), add("b.md", "b")]);
    assert_eq!(keys(&repo, json!({"query": "CVE-2025-1234", "all_words": true})).await, "7");
    assert_eq!(keys(&repo, json!({"query": "#12"})).await, "12");
    let absent = repo.try_op("search", json!({"query": "CVE-2025-99"})).await.unwrap();
    assert!(absent.parts[0].notes[0].starts_with("Nothing has \"cve 2025 99\""));
    assert_eq!(
        lines(&repo.op("search", json!({"query": "steps"})).await, "key snippet"),
        "13 Rework, step 0"
    );
    assert_eq!(
        keys(&repo, json!({"query": "wrong sum", "path": "core/math.rs", "all_words": true})).await,
        "7"
    );
}

#[tokio::test]
async fn reviews_and_comments_are_found_with_their_pull_request_and_without_bots() {
    let repo = with_tracker();
    let by_bot = Review { id: 2, is_bot: true, author: Some("lint".into()), ..review(7, 5, "Clamp") };
    repo.put(vec![Review { id: 1, ..review(7, 4, "Why not clamp it?") }, by_bot]).await;
    let (author, body) = (Some("cy".into()), "Clamping is fine.".into());
    repo.put(vec![SubmittedReview { id: 1, pr_number: 7, author, body, ..SubmittedReview::default() }]).await;
    let (author, body) = (Some("di".into()), "I would clamp.".into());
    repo.put(vec![ConversationComment {
        id: 1,
        pr_number: 8,
        author,
        body,
        ..ConversationComment::default()
    }])
    .await;

    let found = async |arguments| {
        let mut rows = repo.op("search", arguments).await;
        rows.sort_by_key(|row| row["author"].to_string());
        rows
    };
    let comments = found(json!({"query": "clamp"})).await;
    insta::assert_snapshot!(lines(&comments, "kind author key title state path snippet"), @r"
    comment bob 7 Fix overflow merged src/sum.rs Why not clamp it?
    comment cy 7 Fix overflow merged - Clamping is fine.
    comment di 8 Saturate on overflow open - I would clamp.
    ");
    assert_eq!(
        lines(comments[0]["records"].as_array().unwrap(), "relation key"),
        "belongs_to 7\ncloses APP-1"
    );
    assert_eq!(
        lines(&found(json!({"query": "clamp", "path": "src", "bots": true})).await, "author"),
        "bob\ncy\nlint"
    );
    assert_eq!(lines(&found(json!({"query": "clamp", "author": "DI"})).await, "author"), "di");
}

#[tokio::test]
async fn an_answer_says_what_was_not_read_and_a_wrong_query_why_it_is_wrong() {
    let repo = Repo::with_releases(&[]);
    let answer = repo.try_op("search", json!({"query": "it's'; -- zebra"})).await.unwrap();
    assert_eq!(answer.parts[0].notes, ["Nothing has any of these words."]);
    for leg in ["issues", "open_pull_requests", "review_comments"] {
        assert_eq!(causes(&answer, leg), "no_forge_data");
    }
    let changes = repo.try_op("search", json!({"query": "zebra", "kind": "change"})).await.unwrap();
    assert_eq!(changes.parts[0].skipped, []);
    for (arguments, message) in [
        (json!({}), "give the words"),
        (json!({"query": "the a"}), "too short or too common"),
        (json!({"query": "sum ".repeat(300)}), "up to 1,000 characters"),
        (json!({"query": "sum", "since": "2025-02-01", "until": "2025-01-01"}), "swap them"),
        (json!({"query": "sum", "branch": "9.9"}), "no ingested branch matches"),
    ] {
        let error = repo.try_op("search", arguments).await.unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[tokio::test]
async fn a_lake_without_stored_terms_gives_the_same_hits() {
    let repo = with_tracker();
    repo.merge_pr("main", 13, "topic", "Guard the overflow", [add("a.md", "a"), add("b.md", "b")]);
    let question = json!({"query": "overflow sum steps"});
    let stored = lines(&repo.op("search", question).await, "key score snippet");
    let scripts = repo.home().join("sql");
    copy_folder(&std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../sql"), &scripts);
    let documents = scripts.join("search/documents.sql");
    let text = std::fs::read_to_string(&documents).unwrap().replace("WHERE NOT $has_terms", "WHERE true");
    std::fs::write(documents, text.replace("WHERE $has_terms", "WHERE NOT $has_terms")).unwrap();
    let mut program = repo.program();
    program.env("PRLAKE_SQL_FOLDER", scripts).args([
        "search",
        "--query=overflow sum steps",
        "--format=jsonl",
    ]);
    let computed: Vec<Row> =
        Outcome::of(&mut program).ok().lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(lines(&computed, "key score snippet"), stored);
}
