//! The program against the fake: `backfill-prs`, `ingest`, `worker` and `status`.

use std::process::{Command, Stdio};
use std::time::Duration;

use super::fake::*;
use crate::support::{Outcome, Repo, overflow_fix};

fn clone_of_acme() -> Repo {
    let repo = Repo::with_releases(&[]);
    repo.git(&["remote", "add", "origin", "https://github.test/acme/tool.git"]);
    repo
}

fn program(repo: &Repo, github: &Github) -> Command {
    let mut command = repo.program();
    command.env("PRLAKE_GITHUB_API_URL", github.url()).env("PRLAKE_GITHUB_TOKEN", TOKEN);
    command
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_backfill_ingest_and_the_worker_go_on_and_an_op_never_calls() {
    let repo = clone_of_acme();
    let merged = Item {
        labels: vec!["bug"],
        merge_sha: repo.commit("main", "wip", [overflow_fix()]),
        ..pr(7, "merged", 1)
    };
    let github = Github::start([merged, issue(8, 1)]).await;
    let run =
        |arguments: &[&str]| Outcome::of(program(&repo, &github).env("PRLAKE_REPOS", ".").args(arguments));
    run(&["ingest"]).ok();
    assert!(github.take_log().is_empty());

    let said = run(&["backfill-prs", "--months", "3"]).err;
    assert!(said.ends_with("Pull requests: 1, issues: 1, review comments: 0, runs: 0.\n"), "{said}");
    for (label, command) in [("one", &["ingest"][..]), ("two", &["worker", "--once"])] {
        github.state().world.update(7, |pr| pr.labels = vec![label]);
        run(command).ok();
        github.take_log();
        assert!(
            run(&["history", "--pr", "7", "--format=jsonl"])
                .ok()
                .contains(&format!("\"labels\":[\"{label}\"]"))
        );
        run(&["ingest", "--no-github"]).ok();
        assert!(github.take_log().is_empty());
    }

    github.before_each(|_, _| Some(refusal(401, "Bad credentials")));
    let failed = run(&["ingest"]);
    let status = run(&["status"]).ok();
    assert!(
        failed.code == 2 && status.contains("needs a valid token") && !(status + &failed.err).contains(TOKEN)
    );
    assert_eq!(Outcome::of(Command::new("grep").args(["-r", TOKEN]).arg(repo.lake())).code, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backfill_that_is_killed_half_way_ends_with_the_rows_of_an_unbroken_one() {
    let items =
        (1..=1200).map(|number| Item { comments: vec![comment(number, 2)], ..pr(number, "merged", 2) });
    let (github, cut, whole) = (Github::start(items).await, clone_of_acme(), clone_of_acme());
    let rows = async |repo: &Repo| {
        [
            repo.sql("SELECT * FROM gh_items ORDER BY number").await,
            repo.sql("SELECT * FROM pr_reviews ORDER BY id").await,
        ]
    };
    Outcome::of(program(&whole, &github).arg("backfill-prs")).ok();
    let needed = github.take_log().len();

    let (reached, wait) = std::sync::mpsc::channel();
    github.before_each(move |_, seen| {
        (seen.index == 30).then(|| {
            reached.send(()).map(|()| refusal(502, "Slow").set_delay(Duration::from_secs(20))).unwrap()
        })
    });
    let mut running = program(&cut, &github).arg("backfill-prs").stderr(Stdio::null()).spawn().unwrap();
    wait.recv_timeout(Duration::from_secs(120)).unwrap();
    running.kill().and_then(|()| running.wait()).unwrap();
    github.behave();
    github.take_log();

    Outcome::of(program(&cut, &github).arg("backfill-prs")).ok();
    assert!(github.take_log().len() < needed - 15);
    assert_eq!(rows(&cut).await, rows(&whole).await);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_repository_s_own_settings_cannot_say_where_a_token_goes() {
    let (repo, github) = (clone_of_acme(), Github::start([]).await);
    repo.write("prlake.toml", format!("github_api_url = '{}'\n", github.url()));
    let refusal = Outcome::of(repo.program().env("GH_ENTERPRISE_TOKEN", TOKEN).arg("backfill-prs")).error();
    assert!(
        refusal.contains("a repository may not say where tokens go") && github.take_log().is_empty(),
        "{refusal}"
    );

    Outcome::of(repo.program().env("GH_ENTERPRISE_TOKEN", TOKEN).args([
        "backfill-prs",
        "--config",
        "prlake.toml",
    ]))
    .ok();
    assert!(github.take_log().iter().all(|seen| seen.authorization.is_some()));
}
