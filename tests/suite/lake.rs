//! The lake on disk: what plain readers see, and what survives.

use std::fs;

use prlake::datasets::tables::{self, Table};
use prlake::{Engine, IngestOptions};

use crate::support::*;

fn git_tables() -> impl Iterator<Item = &'static Table> {
    tables::FROM_GIT.iter().copied()
}

async fn all_rows(engine: &Engine, table: &Table) -> Vec<String> {
    sorted_rows(engine, &format!("SELECT * FROM {}", table.name)).await
}

/// DuckDB, reading by glob, must find no row that prlake lacks and lack none that prlake finds.
fn assert_duckdb_agrees(repo: &Repo) {
    let queries = git_tables().map(|table| {
        let saved = repo.home().join(format!("{}.parquet", table.name));
        let mut command = repo.program();
        command.args(["sql", "--format=parquet", &format!("SELECT * FROM {}", table.name)]);
        Outcome::of(command.stdout(fs::File::create(&saved).unwrap())).ok();
        let columns = table
            .columns
            .iter()
            .chain(table.partition_columns())
            .map(|column| format!("\"{}\"", column.name));
        let columns = columns.collect::<Vec<_>>().join(", ");
        let ours = format!("SELECT {columns} FROM '{}'", saved.display());
        let glob = format!(
            "SELECT {columns} FROM read_parquet('{}/{}/**/*.parquet', hive_partitioning = true)",
            repo.lake().display(),
            table.name
        );
        format!("SELECT count(*) FROM (({ours} EXCEPT ALL {glob}) UNION ALL ({glob} EXCEPT ALL {ours}))")
    });
    let queries: Vec<String> = queries.collect();
    assert_eq!(duckdb(&queries), vec!["0"; queries.len()]);
}

#[tokio::test]
async fn incremental_ingests_equal_a_fresh_one_for_prlake_and_for_duckdb() {
    let repo = Repo::with_releases(&["release/1.2", "a=b", "50%", "3.10", "2.x"]);
    let named = |options: &mut IngestOptions| options.branches = vec!["a=b".into(), "50%".into()];
    let fix = repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.wait_days(400);
    for branch in ["release/1.2", "a=b", "50%", "3.10", "2.x"] {
        repo.cherry_pick(branch, &fix);
    }
    repo.ingest_with(|options| {
        named(options);
        options.since = "2026-01-01T00:00:00Z".parse().ok();
    })
    .await;
    assert_duckdb_agrees(&repo);

    let user = add("src/main.rs", "use crate::math::total;\nfn main() { total(&[]); }\n");
    repo.squash_pr(8, "Move", [rename("src/sum.rs", "src/math.rs"), user]);
    repo.squash_pr(9, "Fix indexing", [index_fix().at("src/math.rs")]);
    repo.tag("3.10", "v3.10.1");
    repo.merge_pr("3.10", 10, "pair", "Fix two more", [division_fix(), index_fix()]);
    repo.fork("topic");
    repo.commit("topic", "Try something", []);
    repo.ingest().await;
    repo.git(&["branch", "--delete", "--force", "2.x"]);
    repo.on("main", &["reset", "--hard", "HEAD^"]);
    repo.on("main", &["merge", "--strategy=ours", "--message", "Merge back", "release/1.2"]);
    repo.ingest().await;
    repo.ingest_with(|options| options.keep_since = false).await;
    assert_duckdb_agrees(&repo);

    let (fresh, mut options) = (Engine::open(repo.home().join("fresh")).unwrap(), IngestOptions::default());
    named(&mut options);
    fresh.ingest(&repo.path(), options, ()).await.unwrap();
    for table in git_tables() {
        let rows = all_rows(&fresh, table).await;
        assert!(!rows.is_empty(), "{}", table.name);
        assert_eq!(all_rows(&repo.engine(), table).await, rows, "{}", table.name);
    }
}

#[tokio::test]
async fn a_branch_that_looks_like_a_number_is_text_in_duckdb() {
    let repo = Repo::with_releases(&["3.10"]);
    repo.ingest().await;
    let glob = format!(
        "read_parquet('{}/files/*/branch=%*/*.parquet', hive_partitioning = true)",
        repo.lake().display()
    );
    assert_eq!(duckdb(&[format!("SELECT typeof(branch) || ' ' || branch FROM {glob}")]), ["VARCHAR 3.10"]);
}

#[tokio::test]
async fn daily_ingests_do_not_pile_up_files() {
    let repo = Repo::with_releases(&[]);
    for day in 0..15 {
        repo.commit("main", "Work", [add(&format!("src/{day}.rs"), format!("fn day_{day}() {{}}\n"))]);
        repo.ingest().await;
    }
    for table in git_tables() {
        assert!(files_below(&repo.lake().join(table.name)).len() <= 4, "{}", table.name);
    }
}

#[tokio::test]
async fn a_session_keeps_its_snapshot_while_an_ingest_replaces_its_files() {
    let repo = Repo::with_releases(&[]);
    repo.ingest().await;
    let session = repo.engine().session(prlake::Repos::All).await.unwrap();
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.ingest().await;

    let statement = prlake::SqlSession::parse("SELECT title FROM pr_history").unwrap().remove(0);
    let answer = session.execute(statement).await.unwrap().collect().await.unwrap();
    assert_eq!(lines(&answer.rows().unwrap(), "title"), "Start");
}

#[tokio::test]
async fn a_lake_with_no_code_index_answers_and_gains_one_at_the_next_ingest() {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.run(&["backport-gaps", "--store"]).ok();
    let path = files_below(&repo.lake().join("_snapshots")).into_iter().max().unwrap();
    let mut snapshot: prlake::Row = fs::read_to_string(&path).unwrap().parse().unwrap();
    let state = &mut snapshot["repos"]["tool"];
    let index =
        ["outlines", "symbols", "calls", "imports", "passages", "file_stats", "call_edges", "import_edges"];
    state["tables"].as_object_mut().unwrap().retain(|table, _| !index.contains(&table.as_str()));
    state["source"].as_object_mut().unwrap().remove("ingested_at");
    (state["source"]["reader_version"], state["source"]["fingerprint"]) = (1.into(), "".into());
    write_as_earlier_release(&path, snapshot);

    let (engine, task) = (repo.engine(), serde_json::json!({"task": "total"}));
    let gap = ask(&engine, "backport_gap", serde_json::json!({"pr": 7, "depth": "symbol"})).await.unwrap();
    assert_eq!(lines(&gap.rows().unwrap(), "reason"), "symbol_present");
    let refusal = ask(&engine, "context_pack", task.clone()).await.unwrap_err().to_string();
    assert_eq!(refusal, "the code of main is not indexed; run `prlake ingest <path|url>`");
    assert_eq!(repo.op("context_pack", task).await[0]["symbol"], "total");
    assert_eq!(repo.sql("SELECT pr_number FROM backport_gaps").await, "7");
}

#[test]
fn writers_at_once_all_commit() {
    let repo = Repo::with_releases(&["1.x"]);
    let start = |name| {
        repo.program()
            .args(["ingest", "--rebuild", "--name", name])
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut writer in ["a", "a", "b", "c"].map(start) {
        assert!(writer.wait().unwrap().success());
    }
    let commits = repo.run(&["sql", "--format=csv", "SELECT repo FROM commits ORDER BY 1"]).ok();
    assert_eq!((commits.as_str(), files_below(&repo.lake().join("commits")).len()), ("repo\na\nb\nc\n", 3));
}

#[test]
fn damage_is_an_error_and_never_fewer_rows() {
    let repo = Repo::with_releases(&[]);
    repo.run(&["ingest"]).ok();
    let file = files_below(&repo.lake().join("commits")).remove(0);
    let count = || repo.run(&["sql", "SELECT count(*) FROM commits"]).error();
    let name = file.file_name().unwrap().to_str().unwrap();
    fs::write(&file, &fs::read(&file).unwrap()[..100]).unwrap();
    assert!(count().contains(name), "{}", count());
    fs::remove_file(&file).unwrap();
    assert!(count().contains(name), "{}", count());

    fs::write(repo.lake().join("_snapshots/00000000000000000002.json"), r#"{"format": 99}"#).unwrap();
    assert_eq!(count(), "the lake has format version 99, and this prlake reads up to 2; upgrade prlake");
}
