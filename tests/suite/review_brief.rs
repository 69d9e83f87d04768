//! The `review_brief` op, with each verdict and cause of its rationale.

use prlake::datasets::tables::ForgeItem;
use prlake::decisions::Decision;
use prlake::{Answer, Repos};
use serde_json::{Value, json};

use crate::support::*;

fn on(place: &str, value: &str) -> Decision {
    let (paths, symbols) =
        if place.contains('/') { (vec![place.into()], vec![]) } else { (vec![], vec![place.into()]) };
    Decision { value: value.into(), paths, symbols, ..Decision::default() }
}

fn constraint(value: &str) -> Decision {
    Decision { kind: "constraint".into(), ..on("src/sum.rs", value) }
}

async fn decide(repo: &Repo, decisions: impl IntoIterator<Item = Decision>) {
    repo.ingest().await;
    repo.engine().add_decisions(Repos::Only, decisions.into_iter().collect()).await.unwrap();
}

/// Pull request 7 adds `saturating_add`, and comes after these decisions.
async fn decided(decisions: impl IntoIterator<Item = Decision>) -> Repo {
    let repo = Repo::with_releases(&["1.x"]);
    decide(&repo, decisions).await;
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo
}

/// The section's verdict and causes, then each row's.
fn verdicts(answer: &Answer) -> String {
    let rows: Vec<_> =
        answer.rows().unwrap().into_iter().filter(|row| row["section"] == "rationale").collect();
    let section = format!("{} {}", answer.verdict().unwrap(), causes(answer, "rationale"));
    format!("{}\n{}", section.trim_end(), lines(&rows, "id verdict names cause")).trim_end().to_owned()
}

async fn rationale(repo: &Repo, arguments: Value) -> String {
    verdicts(&repo.try_op("review_brief", arguments).await.unwrap())
}

#[tokio::test]
async fn a_brief_has_files_functions_callers_tests_comments_and_the_rationale() {
    let repo = Repo::with_releases(&[]);
    repo.commit(
        "main",
        "Add a test",
        [add("tests/mean.rs", "use crate::sum::average;\n#[test] fn rounds() { average(&[]); }\n")],
    );
    decide(
        &repo,
        [Decision {
            source: Some("docs/adr/1.md".into()),
            is_pinned: true,
            ..on("total", "Let it wrap. Rejected: `saturating_add`")
        }],
    )
    .await;
    repo.squash_pr(
        7,
        "Fix <overflow>",
        [overflow_fix(), add("docs/sum.md", "Saturates\n"), add("vendor/x.rs", "")],
    );
    repo.put(vec![review(7, 4, "Should this\n*warn*?")]).await;

    insta::assert_snapshot!(repo.run(&["review-brief", "--pr", "7"]).ok());
    let minimal =
        repo.try_op("review_brief", json!({"pr": 7, "tier": "minimal", "max_tokens": 100})).await.unwrap();
    assert_eq!(lines(&minimal.rows().unwrap(), "section"), "files\nfunctions");
    assert!(
        minimal.verdict().is_none()
            && minimal.tokens().unwrap() <= 100
            && minimal.parts[0].notes[0].starts_with("4 more rows")
    );
}

#[tokio::test]
async fn a_name_counts_after_rejected_or_in_a_constraint_whole_and_on_added_lines() {
    let repo = decided([
        on("src/", "Rejected: saturating_add() and a::b. Realized: `item`"),
        constraint("Never call u32::saturating_add."),
        on("src/sum.rs", "Use `saturating_add`. Rejected: `saturating`, `report_progress`, item. Realized: `saturating_add`"),
        on("src/sum.rs", "Sums use saturating_add."),
        Decision { kind: "note".into(), tags: vec!["Constraint".into()], status: "conflicted".into(), ..constraint("No wrapping_add") },
        Decision { kind: "note".into(), ..constraint("No saturating_add!") },
        Decision { status: "retired".into(), ..constraint("No saturating_add") },
        on("src/other.rs", "Rejected: `saturating_add`"),
    ])
    .await;
    insta::assert_snapshot!(rationale(&repo, json!({"pr": 7})).await, @r#"
    check
    D-2 check ["saturating_add"] -
    D-1 check ["saturating_add"] -
    D-5 clear - -
    D-3 clear - -
    D-4 - - -
    "#);
}

#[tokio::test]
async fn the_section_is_clear_or_none_only_if_all_was_read() {
    let repo = decided([]).await;
    assert_eq!(rationale(&repo, json!({"pr": 7})).await, "none");
    decide(&repo, [on("total", "Keep it simple.")]).await;
    assert_eq!(rationale(&repo, json!({"pr": 7})).await, "none\nD-1 - - -");
    decide(&repo, [constraint("No wrapping_add")]).await;
    assert_eq!(rationale(&repo, json!({"pr": 7})).await, "clear\nD-2 clear - -\nD-1 - - -");
    decide(&repo, [constraint(&format!("No wrapping_add. {} No saturating_add", "word ".repeat(4000)))])
        .await;
    assert_eq!(rationale(&repo, json!({"pr": 7})).await, "unknown value_cut\nD-3 unknown - value_cut");
}

#[tokio::test]
async fn a_diff_that_is_unread_cut_or_malformed_is_unknown_unless_it_shows_a_name() {
    let repo = decided([constraint("No wrapping_add")]).await;
    let diff = |header: &str, body: &str| json!({"diff": format!("--- a/src/sum.rs\n+++ b/src/sum.rs\n@@ {header} @@\n{body}")});
    let long = "+let x = 1;\n".repeat(20_000);
    for (arguments, expected) in [
        (diff("-1 +1", "-wrapping_add\n+a\n-- \n2.47\n"), "clear\nD-1 clear - -"),
        (diff("-1 +1,3", "-a\n+b\n"), "unknown diff_malformed\nD-1 unknown - diff_malformed"),
        (diff("-1 +1", "-a\n+b\n+wrapping_add\n"), "check\nD-1 check [\"wrapping_add\"] -"),
        (
            diff("-0,0 +1,20001", &format!("{long}+wrapping_add\n")),
            "unknown diff_cut\nD-1 unknown - diff_cut",
        ),
    ] {
        assert_eq!(rationale(&repo, arguments).await, expected);
    }
    let open = ForgeItem {
        kind: "pr".into(),
        state: "open".into(),
        files: Some(vec!["src/sum.rs".into()]),
        ..issue(8, "Open")
    };
    repo.put(vec![open]).await;
    assert_eq!(rationale(&repo, json!({"pr": 8})).await, "unknown diff_unread\nD-1 unknown - diff_unread");
}

#[tokio::test]
async fn paths_that_are_missing_capped_or_past_the_tenth_are_named() {
    let repo = decided([]).await;
    repo.squash_pr(8, "Nothing", []);
    repo.squash_pr(9, "Much", (0..11).map(|number| add(&format!("src/{number}.rs"), "fn a() {}\n")));
    let capped = ForgeItem {
        kind: "pr".into(),
        files: Some(vec!["a.rs".into()]),
        is_files_cut: true,
        ..issue(10, "Open")
    };
    repo.put(vec![capped]).await;
    for (pr, expected) in
        [(8, "unknown no_paths"), (9, "unknown paths_not_read"), (10, "unknown paths_maybe_cut")]
    {
        assert_eq!(rationale(&repo, json!({"pr": pr})).await, expected);
    }
}

#[tokio::test]
async fn rows_past_the_ceilings_are_named_and_a_hit_is_never_among_those_dropped() {
    let repo = decided((0..9).map(|number| constraint(&format!("No call_{number}")))).await;
    assert!(rationale(&repo, json!({"pr": 7})).await.starts_with("unknown rows_not_read\nD-"));
    decide(&repo, [on("src/sum.rs", "Rejected: `saturating_add`")]).await;
    assert!(rationale(&repo, json!({"pr": 7})).await.starts_with("check rows_not_read\nD-10 check"));

    let repo =
        decided((0..50).map(|number| on("src/sum.rs", &format!("Remark {number}: {}", "word ".repeat(60)))))
            .await;
    let answer = repo.try_op("review_brief", json!({"pr": 7})).await.unwrap();
    assert!(verdicts(&answer).starts_with("unknown paths_at_row_ceiling\n"));
    assert!(answer.document().unwrap().markdown().contains("; 3 of 8 rows\n"));
}

#[tokio::test]
async fn a_file_that_the_index_lacks_a_hidden_trunk_and_no_repository_are_named() {
    let repo = decided([on("inflate", "Rejected: `eval`")]).await;
    repo.squash_pr(8, "Bundle", [add("src/bundle.js", "function inflate(){eval(1)};".repeat(200))]);
    assert_eq!(rationale(&repo, json!({"pr": 8})).await, "unknown links_not_read");

    decide(&repo, [constraint("No saturating_add")]).await;
    repo.commit("1.x", "Port (#9)", [overflow_fix()]);
    assert!(rationale(&repo, json!({"pr": 9})).await.starts_with("check"));
    let narrowed = repo.engine().with_branches(["1.*"]);
    assert_eq!(
        verdicts(&ask(&narrowed, "review_brief", json!({"pr": 9})).await.unwrap()),
        "unknown trunk_not_readable"
    );
    let hidden = "SELECT (SELECT count(*) FROM decisions) + (SELECT count(*) FROM blobs WHERE text LIKE '%inflate%') AS found";
    assert_eq!(lines(&narrowed.sql(hidden).await.unwrap().rows().unwrap(), "found"), "0");

    let bare = prlake::Engine::open(repo.home().join("other")).unwrap();
    bare.add_decisions(Repos::Named("tool".into()), vec![constraint("No wrapping_add")]).await.unwrap();
    let diff = json!({"diff": "--- a/src/sum.rs\n+++ b/src/sum.rs\n@@ -1 +1 @@\n-a\n+b\n"});
    assert_eq!(verdicts(&ask(&bare, "review_brief", diff).await.unwrap()), "unknown no_repo\nD-1 clear - -");
    bare.ingest(&repo.path(), Default::default(), ()).await.unwrap();
    assert!(verdicts(&ask(&bare, "review_brief", json!({"pr": 7})).await.unwrap()).starts_with("clear"));
}

#[tokio::test]
async fn a_row_says_what_has_become_of_its_code_since_it_was_recorded() {
    let repo = decided(["total", "average", "largest", "src/sum.rs"].map(|place| on(place, "Keep."))).await;
    repo.squash_pr(8, "Rename", [edit("src/sum.rs", "fn largest", "fn greatest")]);
    decide(&repo, [on("src/", "Later.")]).await;

    let mut rows = repo.op("review_brief", json!({"pr": 7})).await;
    rows.retain(|row| row["section"] == "rationale");
    rows.sort_by_key(|row| row["id"].to_string());
    assert_eq!(lines(&rows, "code_state"), "changed\nunchanged\ngone\nchanged\nunchanged");
}

#[test]
fn head_is_that_of_the_worktree_that_the_command_runs_in() {
    let repo = Repo::with_releases(&["topic"]);
    repo.commit("topic", "Fix indexing", [index_fix()]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.git(&["worktree", "add", "../second", "topic"]);
    let mut brief = repo.program();
    let printed =
        Outcome::of(brief.current_dir(repo.home().join("second")).args(["review-brief", "--commit", "HEAD"]))
            .ok();
    assert!(printed.contains("### Functions (1)\n- `largest`"), "{printed}");
}
