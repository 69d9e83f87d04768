//! `prlake worker` and `prlake status`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::support::*;

fn worker(repo: &Repo, settings: &str) -> Command {
    std::fs::write(repo.home().join("worker.toml"), format!("lake = 'lake'\n{settings}")).unwrap();
    let mut command = prlake(repo.home());
    command.args(["worker", "--config", "worker.toml"]);
    command
}

fn status(repo: &Repo) -> Vec<prlake::Row> {
    repo.run(&["status", "--format=jsonl"]).ok().lines().map(|line| line.parse().unwrap()).collect()
}

#[tokio::test]
async fn one_pass_fetches_ingests_and_stores_and_a_failure_stops_no_other() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(
        7,
        "Fix overflow",
        [
            overflow_fix(),
            add(
                "prlake.toml",
                "fix_title_pattern = 'Mend|Fix'\ngithub_token = '''\nmade-up'''\nrerank_token = 'made-up'\n",
            ),
        ],
    );
    let settings =
        format!("repos = ['gone', 'file://{}']\nfix_title_pattern = 'Never'", repo.path().display());
    let failed = Outcome::of(worker(&repo, &settings).arg("--once"));
    assert!(
        failed.code == 2
            && failed.err.ends_with("error: 1 of 2 repositories failed; `prlake status` says why\n"),
        "{failed:?}"
    );
    let rows = status(&repo);
    assert_eq!(lines(&rows, "source"), "worker\ngit\nreport\nworker");
    assert!(
        rows[0]["last_error"].as_str().unwrap().contains("is not a git repository")
            && rows[0]["read_at"].is_null()
    );
    assert!(rows[1..].iter().all(|row| row["last_error"].is_null() && row["read_at"].is_string()));

    repo.squash_pr(8, "Mend division", [division_fix()]);
    Outcome::of(worker(&repo, &settings.replace("'gone', ", "")).arg("--once")).ok();
    let stored = repo.engine().sql("SELECT pr_number, verdict FROM backport_gaps ORDER BY 1").await.unwrap();
    assert_eq!(lines(&stored.rows().unwrap(), "pr_number verdict"), "7 gap\n8 gap");
    assert_eq!(status(&repo).len(), 3);
    assert_eq!(
        Outcome::of(Command::new("grep").args(["-r", "made-up"]).arg(repo.lake().join("_snapshots"))).code,
        1
    );
}

#[test]
fn sigterm_ends_it_cleanly_between_passes_and_in_a_fetch_that_hangs() {
    let repo = Repo::with_releases(&[]);
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let hanging = format!("repos = ['tool', 'http://user:made-up@{}/a/b']", silent.local_addr().unwrap());
    for settings in ["repos = ['tool']", &hanging] {
        let mut running = worker(&repo, settings).stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(running.stderr.take().unwrap()).lines();
        assert!(said.next().unwrap().unwrap().ends_with("tool is fresh"));
        let _connection = (settings == hanging).then(|| silent.accept().unwrap());
        Outcome::of(Command::new("sh").args(["-c", &format!("kill -TERM {}", running.id())])).ok();

        assert_eq!(running.wait().unwrap().code(), Some(0));
        assert!(!repo.engine().lake().has_unfinished_writer("tool"));
        assert!(status(&repo).iter().all(|row| row["last_error"].is_null()));
    }
}
