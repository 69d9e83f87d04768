//! The `conventions` op.

use prlake::datasets::tables::Review;
use serde_json::json;

use crate::support::*;

/// Six changes to `api/`, each with its docs, schema, test and changelog entry but for one.
async fn with_habits() -> Repo {
    let repo = Repo::with_releases(&[]);
    for step in 2..8 {
        let paths = [
            "api/routes.go",
            "api/routes_test.go",
            "api/schema.pb.go",
            "docs/api.md",
            &format!("changelog/{step}.md"),
        ];
        let kept = if step == 2 { &paths[..3] } else { &paths };
        repo.squash_pr(
            step,
            &format!("feat: step {step}"),
            kept.iter().map(|path| add(path, format!("// {step}\n"))),
        );
    }
    let request = |(pr, body)| Review { id: pr, path: "api/routes.go".into(), ..review(pr, 1, body) };
    let requests = [
        (2, "Wrap the error here"),
        (3, "Thanks. Please wrap this error with context"),
        (4, "You should wrap errors"),
        (5, "Nice name"),
    ];
    repo.put(requests.map(request).into()).await;
    repo.put(vec![issue(1, "Any")]).await;
    repo
}

#[tokio::test]
async fn each_kind_of_habit_is_a_fact_with_its_support() {
    let repo = with_habits().await;
    repo.squash_pr(8, "Add a route.", [add("api/routes.go", "// 8\n"), add("api/routes_test.go", "// 8\n")]);
    insta::assert_snapshot!(lines(&repo.op("conventions", json!({"pr": 8})).await, "rule statement"), @r#"
    generated 6 of 6 changes to `api/routes.go` also changed `api/schema.pb.go`; this one does not.
    title 7 of 7 titles end with no full stop; this one differs.
    title 6 of 7 titles start with a type, as in `fix(scope): `; this one differs.
    changelog 5 of 6 changes to `api/routes.go` also changed the changelog; this one does not.
    co_change 5 of 6 changes to `api/routes.go` also changed `docs/api.md`; this one does not.
    co_change 6 of 6 changes to `api/routes.go` also changed `api/routes_test.go`; this one does too.
    tests 6 of 6 changes to `api/routes.go` also changed a test; this one does too.
    reviews In 3 of 4 reviewed changes to `api/`, a reviewer wrote something like "Wrap the error here".
    "#);
}

#[tokio::test]
async fn the_change_may_be_paths_a_diff_or_a_branch_and_rules_select() {
    let repo = with_habits().await;
    repo.git(&["switch", "--create", "topic"]);
    repo.commit("topic", "Work", [add("api/routes.go", "// new\n")]);
    repo.commit("topic", "More", [add("docs/api.md", "New\n")]);
    let diff = repo.git(&["diff", "main", "topic"]);

    for change in [
        json!({"path": ["./api/routes.go", "docs/api.md"]}),
        json!({"diff": diff}),
        json!({"commit": "topic"}),
    ] {
        let mut arguments = change.clone();
        arguments["rules"] = json!("tests,co_change");
        let rows = repo.op("conventions", arguments).await;
        let facts = lines(&rows, "rule expected is_followed");
        assert!(
            facts.contains("tests - false")
                && facts.contains("co_change docs/api.md true")
                && !facts.contains("changelog"),
            "{change}: {facts}"
        );
    }
    let answer = repo.try_op("conventions", json!({"path": "src/sum.rs"})).await.unwrap();
    assert_eq!((answer.items.num_rows(), causes(&answer, "title").as_str()), (0, "no_title"));
}

#[tokio::test]
async fn a_habit_of_a_kind_of_file_holds_for_one_with_no_history() {
    let repo = Repo::with_releases(&[]);
    for step in 2..8 {
        let paths =
            [format!("api/{step}/a.proto"), format!("cmd/{step}/main.go"), format!("api/{step}/a.pb.go")];
        let kept = if step == 2 { &paths[..2] } else { &paths };
        repo.squash_pr(step, "Add a service", kept.iter().map(|path| add(path, format!("// {step}\n"))));
        // A vendored copy is not regenerated, and does not count.
        repo.squash_pr(step + 10, "Update", [add(&format!("vendor/{step}.proto"), "// Theirs\n")]);
    }
    let stated = async |paths: Vec<&str>| {
        lines(&repo.op("conventions", json!({"path": paths})).await, "rule statement")
    };

    let habit =
        "generated 5 of 6 changes to source files named `*.proto` also changed a file named `*.pb.go`";
    assert_eq!(stated(vec!["new/b.proto"]).await, format!("{habit}; this one does not."));
    assert_eq!(stated(vec!["new/b.proto", "new/b.pb.go"]).await, format!("{habit}; this one does too."));
    assert_eq!(stated(vec!["vendor/b.proto"]).await, "");
}

#[tokio::test]
async fn a_plain_form_of_title_is_stated_only_if_the_title_lacks_it() {
    let repo = Repo::with_releases(&[]);
    for step in 2..8 {
        repo.squash_pr(step, "Add a page", [add(&format!("{step}.md"), "Text\n")]);
    }
    let stated = async |title: &str| {
        lines(&repo.op("conventions", json!({"path": "a.c", "title": title})).await, "expected is_followed")
    };
    assert_eq!(stated("Add a file").await, "");
    assert_eq!(stated("add a file.").await, "end with no full stop false\nstart with a capital false");
}

#[tokio::test]
async fn a_request_is_quoted_once_and_only_if_several_pull_requests_got_it() {
    let repo = Repo::with_releases(&[]);
    for step in 2..6 {
        repo.squash_pr(step, "Add a file", [add(&format!("{step}/a.c"), "int a;\n")]);
    }
    let comments = [
        (2, "Missing overflow check?"),
        (3, "This is new to me. Could you check for overflow here?"),
        (4, "nit: check overflow"),
        // These share a phrase or a name, and ask for different things.
        (2, "The retry budget is too small for slow disks"),
        (3, "Log the retry budget when the socket closes"),
        (4, "Why does the retry budget live in a global?"),
        (2, "`pool_slot_take` leaks"),
        (3, "`pool_slot_take` blocks"),
        (4, "`pool_slot_take` panics"),
        // These are all on one pull request.
        (5, "Trailing whitespace"),
        (5, "nit: trailing whitespace"),
        (5, "More trailing whitespace"),
        // These ask for nothing.
        (2, "Looks good, thanks"),
        (3, "Looks good, thanks"),
        (4, "Looks good, thanks"),
    ];
    let comment = |((pr, body), id)| Review { id, path: format!("{pr}/a.c"), ..review(pr, 1, body) };
    repo.put(comments.into_iter().zip(1..).map(comment).collect()).await;

    let rows = repo.op("conventions", json!({"path": "new/b.c", "rules": "reviews"})).await;
    assert_eq!(
        lines(&rows, "statement"),
        "In 3 of 4 reviewed changes to files named `*.c`, a reviewer wrote something like \"nit: check overflow\"."
    );
}
