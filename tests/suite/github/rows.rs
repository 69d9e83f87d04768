//! What a first sync puts in the tables.

use prlake::datasets::lake::{Lake, Partition, Writer};
use prlake::datasets::tables::{Build, Row};
use wiremock::ResponseTemplate;

use super::fake::*;
use super::{Site, named};
use crate::support::{Repo, add, rename};

fn project() -> [Item; 7] {
    let comments = vec![
        comment(3_000_000_001, 5),
        Comment { reply_to: Some(3_000_000_001), author: None, ..comment(3_000_000_002, 5) },
        Comment { author: Some("linter[bot]"), line: None, ..comment(3_000_000_003, 5) },
        Comment { author: Some("ci-robot"), ..comment(3_000_000_004, 5) },
        Comment { is_draft: true, ..comment(3_000_000_005, 5) },
    ];
    [
        pr(1, "merged", 700),
        pr(2, "open", 600),
        Item { state: "closed", labels: vec!["bug"], ..issue(3, 30) },
        Item { author: None, ..issue(4, 20) },
        Item {
            labels: vec!["fix", "backport 1.x"],
            body: "Fixes #3".into(),
            closes: vec![(NAME, 3), ("acme/other", 4)],
            commits: vec![commit(51), commit(52)],
            comments,
            ..pr(5, "merged", 5)
        },
        Item { author: Some("updater[bot]"), ..pr(6, "closed", 4) },
        Item { base: "1.x".into(), head: "backport-5-to-1.x".into(), ..pr(7, "open", 3) },
    ]
}

#[tokio::test]
async fn both_apis_give_the_same_items_comments_and_runs() {
    for site in [Site::with(project()).await, Site::with(project()).await.anonymous()] {
        site.github.state().world.runs = vec![run(1, 400), run(2, 9), Run { conclusion: None, ..run(3, 1) }];
        let summary = site.sync().await;
        assert_eq!((summary.prs, summary.issues, summary.reviews, summary.builds), (4, 2, 4, 2));

        let items =
            "SELECT number, kind, state, author, labels, linked_issues, base_branch, upstream_pr_number,
            merge_sha IS NOT NULL AS has_merge, files FROM gh_items ORDER BY 1";
        let expected = [
            r#"2 pr open ann [] [] main - false ["src/2.rs"]"#,
            r#"3 issue closed ann ["bug"] [] - - false -"#,
            r#"4 issue open - [] [] - - false -"#,
            r#"5 pr merged ann ["backport 1.x","fix"] [3] main - true -"#,
            r#"6 pr closed updater[bot] [] [] main - false ["src/6.rs"]"#,
            r#"7 pr open ann [] [] 1.x 5 false ["src/7.rs"]"#,
        ];
        assert_eq!(site.sql(items).await, expected.join("\n"));
        let commits = "SELECT commit_count, commit_subjects, head_sha = commit_shas[2] AS ends FROM gh_items WHERE number = 5";
        assert_eq!(site.sql(commits).await, r#"2 ["Step 51","Step 52"] true"#);
        assert_eq!(
            site.sql("SELECT id, pr_number, line, in_reply_to, author, is_bot FROM pr_reviews ORDER BY 1")
                .await,
            "3000000001 5 4 - bob false\n3000000002 5 4 3000000001 - false\n\
             3000000003 5 - - linter[bot] true\n3000000004 5 4 - ci-robot true"
        );
        let builds = site.sql("SELECT source, id, status, event FROM builds ORDER BY 2").await;
        assert_eq!(builds, "github 2 success push\ngithub 3 in_progress push");

        let state = site.state().await;
        assert_eq!(state.slug.to_string(), "github.com/acme/tool");
        assert!(state.are_open_prs_whole && state.synced_at.is_some() && state.last_error.is_none());
        assert!((days_ago(368)..days_ago(364)).contains(&state.whole_since.unwrap()));
        assert_eq!(named(&state.skipped), if state.has_token { "" } else { "linked_issues:no_token" });
    }
}

#[tokio::test]
async fn a_backport_is_known_by_its_record_and_not_by_a_mention() {
    let cases = [
        ("Stop it", "patchback/backports/1.x/0123abc/pr-5", "", "[5]"),
        ("Stop it", "cherry-pick-5-to-release/1.x", "", "[5]"),
        ("Stop it", "mergify/bp/1.x/pr-5", "", "[5]"),
        ("Stop it (backport #5)", "topic", "", "[5]"),
        ("[PR #5/0123abc backport][1.x] Stop it", "topic", "", "[5]"),
        ("[1.x] gh-3: Stop it (GH-5)", "backport-1234567-1.x", "", "[5]"),
        ("Stop it", "topic", "This is an automated cherry-pick of #5", "[5]"),
        ("Stop it", "topic", "Backport 0123abc from #5.", "[5]"),
        ("Stop it", "topic", "Backport of [#5](https://github.test/acme/tool/pull/5)", "[5]"),
        ("Fixes for 1.x", "topic", "Backport #5, #6 and #7", "[5,6,7]"),
        ("[1.x] Revert \"Stop it\"", "backport-6", "", "[6]"),
        ("Stop it again", "topic", "Like #5, which we cannot backport.", "[]"),
        ("Stop it (#5)", "topic", "", "[]"),
        ("Stop it", "topic", "<!--\nBackport of #5\n-->\n> Backport of #6", "[]"),
        ("Stop it", "topic", "Backport of https://github.test/acme/other/pull/5", "[]"),
        ("Bump it", "topic", "<details>\nBackport #5\n</details>", "[]"),
        ("Revert \"Stop it (backport #5)\"", "revert-9-ann/backport-5", "Reverts acme/tool#9", "[]"),
    ];
    let site = Site::with((100..).zip(cases).map(|(number, (title, head, body, _))| Item {
        title: title.into(),
        head: head.into(),
        body: body.into(),
        base: "1.x".into(),
        ..pr(number, "open", 1)
    }))
    .await;
    site.sync().await;
    let found = site.sql("SELECT upstream_pr_numbers FROM gh_items ORDER BY number").await;
    assert_eq!(found.lines().collect::<Vec<_>>(), cases.map(|case| case.3));
}

#[tokio::test]
async fn files_and_commits_are_paged_up_to_their_caps() {
    let paths = |count| (0..count).map(|at| format!("{at}.c")).collect();
    let items = [
        Item { files: paths(3001), ..pr(1, "open", 1) },
        Item { files: paths(101), ..pr(2, "closed", 1) },
        Item { commits: (0..260).map(commit).collect(), ..pr(3, "merged", 1) },
    ];
    for (site, count) in
        [(Site::with(items.clone()).await, "260"), (Site::with(items).await.anonymous(), "-")]
    {
        site.sync().await;
        let files =
            "SELECT cardinality(files) AS n, is_files_cut FROM gh_items WHERE number < 3 ORDER BY number";
        assert_eq!(site.sql(files).await, "3000 true\n101 false");
        let commits = "SELECT cardinality(commit_shas) AS n, commit_count FROM gh_items WHERE number = 3";
        assert_eq!(site.sql(commits).await, format!("250 {count}"));
    }
}

#[tokio::test]
async fn a_diff_that_github_will_not_list_is_marked_cut_and_not_asked_for_again() {
    let site = Site::with([pr(1, "open", 1)]).await.anonymous();
    site.github
        .before_each(|_, seen| seen.route.contains("/files").then(|| refusal(422, "The diff is too large")));
    site.sync().await;
    assert_eq!(site.sql("SELECT files, is_files_cut FROM gh_items").await, "[] true");
    assert_eq!(site.sync().await.requests, 5);

    let site = Site::with([pr(1, "open", 1)]).await;
    site.github.before_each(|_, seen| {
        let body = serde_json::json!({
            "data": { "repository": { "pr1": { "files": null, "commits": { "nodes": [] } } } },
            "errors": [{ "type": "UNPROCESSABLE", "path": ["repository", "pr1", "files"], "message": "Too large" }],
        });
        seen.query.contains("files").then(|| ResponseTemplate::new(200).set_body_json(body))
    });
    site.sync().await;
    assert_eq!(site.sql("SELECT files, is_files_cut FROM gh_items").await, "[] true");
}

#[tokio::test]
async fn many_threads_and_long_threads_are_read_whole() {
    let reply = |id| Comment { reply_to: Some(1), ..comment(id, 2) };
    let site = Site::with([
        Item {
            comments: [comment(1, 2)].into_iter().chain((2..=120).map(reply)).collect(),
            ..pr(1, "merged", 1)
        },
        Item { comments: (1001..=1130).map(|id| comment(id, 2)).collect(), ..pr(2, "merged", 1) },
    ])
    .await;
    site.sync().await;
    assert_eq!(
        site.sql("SELECT pr_number, count(*) AS n FROM pr_reviews GROUP BY 1 ORDER BY 1").await,
        "1 120\n2 130"
    );
}

#[tokio::test]
async fn runs_are_read_past_the_cap_of_a_thousand_and_through_a_crowded_second() {
    let site = Site::with([]).await;
    let crowd = (2001..=2250).map(|id| Run { created_at: days_ago(20), ..run(id, 0) });
    site.github.state().world.runs = (1..=1100).map(|id| run(id, 10 + id % 20)).chain(crowd).collect();
    site.sync().await;
    assert_eq!(site.sql("SELECT count(*) AS n, count(DISTINCT id) AS ids FROM builds").await, "1350 1350");
}

#[tokio::test]
async fn issues_are_read_through_a_crowded_second() {
    let site = Site::with((1..=250).map(|number| Item { updated_at: days_ago(3), ..issue(number, 9) })).await;
    assert_eq!(site.sync().await.issues, 250);
}

#[tokio::test]
async fn the_builds_of_other_sources_stay() {
    let site = Site::with([]).await;
    let (lake, runtime) = (Lake::at(&site.lake).unwrap(), tokio::runtime::Handle::current());
    let write = move || {
        let mut writer = Writer::begin(&lake, "tool", runtime, &|_| ())?;
        let build = Build { source: "jenkins".into(), id: "1".into(), ..Build::default() };
        writer.append(Build::TABLE, &Partition::default(), &[Build::batch(&[build])?])?;
        writer.commit()
    };
    tokio::task::spawn_blocking(write).await.unwrap().unwrap();
    site.github.state().world.runs = vec![run(1, 1)];
    site.sync().await;
    assert_eq!(site.sql("SELECT source, id FROM builds ORDER BY 1").await, "github 1\njenkins 1");
}

#[tokio::test]
async fn files_come_from_the_mirror_where_it_has_the_head() {
    let repo = Repo::with_releases(&["topic"]);
    let head = repo.commit("topic", "Move", [rename("src/sum.rs", "src/total.rs"), add("notes.md", "x\n")]);
    let base_sha = repo.commit("main", "Meanwhile", [add("other.c", "y\n")]);
    // The second ref is stale: GitHub has a newer head.
    repo.git(&["update-ref", "refs/pull/1/head", &head]);
    repo.git(&["update-ref", "refs/pull/2/head", &head]);
    repo.git(&["branch", "--delete", "--force", "topic"]);
    let commits = vec![Commit { sha: head, ..commit(1) }];
    let items = [
        Item { base_sha: base_sha.clone(), commits, ..pr(1, "open", 1) },
        Item { base_sha, ..pr(2, "open", 1) },
    ];
    let site = Site::with(items).await.beside(&repo);
    site.sync().await;

    let files = site.sql("SELECT files FROM gh_items ORDER BY number").await;
    assert_eq!(files, "[\"notes.md\",\"src/total.rs\"]\n[\"src/2.rs\"]");
    assert_eq!(
        site.github.take_log().iter().map(|seen| seen.query.matches("files(").count()).sum::<usize>(),
        1
    );
}
