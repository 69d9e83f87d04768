//! The changes to look at first for a bug.

mod evidence;
mod models;
mod windows;

use prlake::settings::Sources;
use prlake::{Answer, Row};

use crate::support::*;

const POOL: &str = "\
fn take_connection(pool: &mut Pool) -> Connection {
    let oldest = pool.idle.pop_front();
    pool.leased += 1;
    oldest.unwrap_or_else(dial)
}
";

/// #2 is in v1.0.0, #3 to #6 are in v1.1.0, and #7 came later.
fn repo() -> Repo {
    let repo = Repo::with_releases(&[]);
    repo.squash_pr(2, "Add a pool", [add("src/net/pool.rs", POOL)]);
    repo.tag("main", "v1.0.0");
    repo.squash_pr(3, "Saturate the total", [overflow_fix()]);
    repo.squash_pr(4, "Prefer warm sockets", [edit("src/net/pool.rs", "pop_front", "pop_back")]);
    repo.squash_pr(5, "Guard the division", [division_fix()]);
    repo.squash_pr(
        6,
        "Describe the total, the pool and the division",
        [add("docs/guide.md", "total pool\n")],
    );
    repo.tag("main", "v1.1.0");
    repo.squash_pr(7, "Take the last item safely", [index_fix()]);
    repo
}

/// The same arguments, for the window of v1.1.0.
fn released(mut arguments: Row) -> Row {
    (arguments["good_version"], arguments["bad_version"]) = ("1.0.0".into(), "v1.1.0".into());
    arguments
}

async fn bisect(repo: &Repo, arguments: Row) -> Answer {
    bisect_with(repo, &[], arguments).await
}

async fn bisect_with(repo: &Repo, settings: &[(&str, &str)], arguments: Row) -> Answer {
    repo.ingest().await;
    let variables =
        settings.iter().map(|(key, value)| (format!("PRLAKE_{}", key.to_uppercase()), value.to_string()));
    let engine = repo.engine().with_sources(Sources::default().with_variables(variables));
    ask(&engine, "bisect_candidates", arguments).await.unwrap()
}

/// The pull requests in order. Those outside the window are in brackets.
fn order(answer: &Answer) -> String {
    let name = |row: &Row| match row["in_window"].as_bool() {
        Some(true) => row["pr_number"].to_string(),
        _ => format!("({})", row["pr_number"]),
    };
    answer.rows().unwrap().iter().map(name).collect::<Vec<_>>().join(" ")
}

fn best(answer: &Answer, columns: &str) -> String {
    lines(&answer.rows().unwrap()[..1], columns)
}

fn summary(answer: &Answer, columns: &str) -> String {
    lines(&answer.parts[0].summary, columns)
}
