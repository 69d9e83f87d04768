//! `prlake verify`, `repair` and `forget`.

use std::fs;
use std::path::PathBuf;

use prlake::datasets::tables;

use crate::support::*;

/// A lake with rows of every origin.
pub fn filled() -> Repo {
    let repo = Repo::with_releases(&["1.x"]);
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    fs::write(repo.home().join("jira.csv"), "key,title\nAPP-1,Overflow\n").unwrap();
    repo.run(&["tracker", "link", "../jira.csv"]).ok();
    repo.run(&["backport-gaps", "--store"]).ok();
    repo.run(&["decision", "add", "Sums wrap", "--path", "src"]).ok();
    repo
}

pub async fn everything(repo: &Repo) -> Vec<String> {
    let mut rows = Vec::new();
    // `coverage` and the ledger's stamps also cover the list of trackers, which only a snapshot has.
    for table in tables::all().filter(|table| table.name != "coverage") {
        let names = table.columns.iter().chain(table.partition_columns()).map(|column| column.name);
        let columns: Vec<String> =
            names.filter(|name| !name.ends_with("stamp")).map(|name| format!("\"{name}\"")).collect();
        rows.extend(
            sorted_rows(&repo.engine(), &format!("SELECT {} FROM {}", columns.join(", "), table.name)).await,
        );
    }
    rows
}

pub fn file_in(repo: &Repo, folder: &str) -> PathBuf {
    files_below(&repo.lake().join(folder)).pop().unwrap()
}

fn truncate(file: &PathBuf) {
    fs::write(file, &fs::read(file).unwrap()[..50]).unwrap();
}

/// The table and harm of each damaged file that a command lists.
#[track_caller]
fn damage(repo: &Repo, command: &[&str]) -> String {
    let done = repo.run(&[command, &["--format=jsonl"]].concat());
    let rows: Vec<prlake::Row> = done.out.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(done.code, i32::from(!rows.is_empty()), "{}", done.err);
    lines(&rows, "table harm")
}

#[tokio::test]
async fn each_kind_of_damage_is_named_and_what_can_be_derived_comes_back() {
    let repo = filled();
    let before = everything(&repo).await;
    assert_eq!(damage(&repo, &["verify"]), "");

    fs::remove_file(file_in(&repo, "commits")).unwrap();
    ["hunks", "tracker_items", "call_edges"].iter().for_each(|table| truncate(&file_in(&repo, table)));
    let (terms, links) = (file_in(&repo, "change_terms"), file_in(&repo, "releases"));
    let mut bytes = fs::read(&terms).unwrap();
    bytes[30] ^= 1;
    fs::write(terms, bytes).unwrap();
    fs::copy(&links, links.with_file_name(format!("{:032}.parquet", 0))).unwrap();
    insta::assert_snapshot!(damage(&repo, &["verify"]), @r"
    call_edges wrong_size
    change_terms corrupt
    commits missing
    hunks wrong_size
    tracker_items wrong_size
    releases stray
    ");
    assert_eq!(damage(&repo, &["repair"]), "");
    assert_eq!(everything(&repo).await, before);
}

#[tokio::test]
async fn what_nothing_can_make_again_stays_an_error_until_its_loss_is_accepted() {
    let repo = filled();
    let decisions = file_in(&repo, "decisions");
    let backup = fs::read(&decisions).unwrap();
    ["decisions", "backport_gaps", "tracker_items", "commits"]
        .iter()
        .for_each(|table| truncate(&file_in(&repo, table)));
    fs::remove_file(repo.home().join("jira.csv")).unwrap();
    let git = repo.path().join(".git");
    fs::rename(&git, repo.home().join("moved.git")).unwrap();

    let all = "backport_gaps wrong_size\ncommits wrong_size\ndecisions wrong_size\ntracker_items wrong_size";
    assert_eq!(damage(&repo, &["repair"]), all);
    assert!(repo.run(&["sql", "SELECT * FROM commits"]).error().contains("`prlake repair`"));
    fs::write(decisions, backup).unwrap();
    assert_eq!(damage(&repo, &["repair", "--accept-loss"]), "commits wrong_size");
    assert!(repo.run(&["backport-gaps", "--repo=tool", "--stored"]).error().contains("--store"));
    repo.run(&["ingest", "../moved.git", "--name", "tool"]);
    assert_eq!(damage(&repo, &["verify"]), "");
    assert_eq!(repo.run(&["sql", "--format=csv", "SELECT title FROM decisions"]).ok(), "title\nSums wrap\n");
}

#[tokio::test]
async fn a_lost_snapshot_is_an_error_and_is_restored_with_every_row() {
    let repo = filled();
    let (before, snapshots) = (everything(&repo).await, repo.lake().join("_snapshots"));
    let newest = || file_in(&repo, "_snapshots");
    let losses: [&dyn Fn(); 4] = [
        &|| truncate(&newest()),
        &|| fs::remove_file(newest()).unwrap(),
        &|| {
            repo.run(&["decision", "retire", "D-1", "--reason", "No more"]).ok();
            [newest(), newest().with_extension("copy")].iter().for_each(truncate);
        },
        &|| fs::remove_dir_all(&snapshots).unwrap(),
    ];
    for (at, lose) in losses.iter().enumerate() {
        lose();
        for command in [&["sql", "SELECT count(*) FROM commits"][..], &["ingest"]] {
            assert!(repo.run(command).error().starts_with("could not read _snapshots"), "{at}");
        }
        assert_eq!(damage(&repo, &["verify"]), ["- corrupt", "- missing"][at % 2]);
        // With no snapshot at all, the lake no longer knows where the clone is.
        assert_eq!(repo.run(&["repair"]).code, i32::from(at == 3));
        repo.run(&["ingest"]).ok();
        assert_eq!(damage(&repo, &["verify"]), "");
        let after = everything(&repo).await;
        let changed: Vec<_> = after.iter().filter(|row| !before.contains(row)).collect();
        assert!(after.len() == before.len() && changed.len() == at / 2, "{at}: {changed:?}");
        assert!(changed.iter().all(|row| row.contains("No more")));
    }
    assert!(repo.run(&["backport-gaps", "--stored"]).ok().contains("Fix overflow"));
}

#[test]
fn a_query_never_reads_a_smaller_file_that_stands_in_the_place_of_its_own() {
    let repo = Repo::with_releases(&[]);
    repo.run(&["ingest"]).ok();
    let smaller = fs::read(file_in(&repo, "commits")).unwrap();
    repo.squash_pr(7, "Fix overflow", [overflow_fix()]);
    repo.run(&["ingest"]).ok();
    fs::write(file_in(&repo, "commits"), smaller).unwrap();
    let name = file_in(&repo, "commits").file_name().unwrap().to_string_lossy().into_owned();
    assert!(repo.run(&["sql", "SELECT sha FROM commits"]).error().contains(&name));
}

#[test]
fn the_decisions_of_a_commit_that_left_no_trace_are_set_aside_not_removed() {
    let repo = filled();
    for _ in ["json", "copy"] {
        fs::remove_file(file_in(&repo, "_snapshots")).unwrap();
    }
    fs::remove_file(repo.lake().join("_locks/tool.replaced")).unwrap();
    assert_eq!(damage(&repo, &["verify"]), "decisions stray");
    fs::write(repo.lake().join("_locks/tool.lock"), "process 1").unwrap();
    assert_eq!(damage(&repo, &["repair"]), "");
    assert_eq!(parquet_rows(fs::File::open(file_in(&repo, "_lost")).unwrap())[0]["title"], "Sums wrap");
}

#[test]
fn a_snapshot_that_was_lost_with_no_copy_is_told_by_the_files_that_it_retired() {
    for is_successor_lost in [false, true] {
        let repo = filled();
        repo.run(&["decision", "add", "No floats", "--path", "src"]).ok();
        for _ in ["json", "copy"] {
            fs::remove_file(file_in(&repo, "_snapshots")).unwrap();
        }
        fs::remove_file(repo.lake().join("_locks/tool.replaced")).unwrap();
        assert!(
            repo.run(&["decision", "add", "Third", "--path", "src"])
                .error()
                .contains("is lost together with its copy")
        );
        if is_successor_lost {
            fs::remove_file(file_in(&repo, "decisions")).unwrap();
        }
        assert!(damage(&repo, &["verify"]).starts_with("decisions missing"));
        let repaired = repo.run(&["repair"]);
        assert_eq!((repaired.code, repaired.err.contains("may lack later ones")), (0, is_successor_lost));
        let count = repo.run(&["sql", "--format=csv", "SELECT count(*) AS n FROM decisions"]).ok();
        assert_eq!(count, if is_successor_lost { "n\n1\n" } else { "n\n2\n" });
    }
}

#[test]
fn imports_stay_while_one_of_their_files_cannot_be_read_again() {
    let repo = filled();
    fs::write(repo.home().join("other.csv"), "key,title\nOPS-1,Disk\n").unwrap();
    repo.run(&["tracker", "link", "../other.csv"]).ok();
    truncate(&file_in(&repo, "tracker_items"));
    fs::write(repo.home().join("other.csv"), "no heading").unwrap();
    fs::write(repo.home().join("jira.csv"), "key,title\nAPP-2,Changed\n").unwrap();
    assert_eq!(damage(&repo, &["repair"]), "tracker_items wrong_size");
}

#[test]
fn the_cut_first_ingest_of_an_early_release_is_cleared_by_the_next() {
    let repo = Repo::with_releases(&[]);
    repo.run(&["ingest"]).ok();
    fs::remove_dir_all(repo.lake().join("_snapshots")).unwrap();
    fs::remove_file(repo.lake().join("_locks/tool.replaced")).unwrap();
    fs::write(repo.lake().join("_locks/tool.lock"), "process 1").unwrap();
    repo.run(&["ingest"]).ok();
    assert_eq!(files_below(&repo.lake().join("commits")).len(), 1);
}

#[test]
fn forget_removes_one_repository_and_only_by_its_whole_name() {
    let repo = filled();
    repo.run(&["ingest", "--name", "acme/other"]).ok();
    assert!(
        repo.run(&["forget", "other"])
            .error()
            .starts_with("the lake has no repository named exactly \"other\"")
    );
    repo.run(&["forget", "tool"]).ok();

    assert_eq!(
        repo.run(&["sql", "--format=csv", "SELECT DISTINCT repo FROM commits"]).ok(),
        "repo\nacme/other\n"
    );
    assert!(files_below(&repo.lake()).iter().all(|file| !file.to_string_lossy().contains("repo=tool")));
    assert!(!repo.lake().join("decisions").exists());
    assert_eq!(damage(&repo, &["verify"]), "");
    repo.run(&["forget", "acme/other"]).ok();
    assert!(repo.run(&["verify"]).error().contains("is empty"));
}

#[tokio::test]
async fn a_large_lake_keeps_each_state_in_a_file_and_a_question_reads_only_its_own() {
    let (repo, large) = (filled(), Repo::with_releases(&[]));
    large.commit("main", "Pad", [add(".prlake/dismissals.toml", "# Padding\n".repeat(110_000))]);
    repo.run(&["ingest", large.path().to_str().unwrap(), "--name", "large"]).ok();
    assert_eq!(repo.engine().snapshot().await.unwrap().format, 2);
    assert!(fs::metadata(file_in(&repo, "_snapshots")).unwrap().len() < 1000);
    let before = everything(&repo).await;

    truncate(&file_in(&repo, "_states/repo=large"));
    repo.squash_pr(8, "Fix division", [division_fix()]);
    assert!(repo.run(&["backport-gaps"]).ok().contains("Fix division"));
    let server = repo.engine().for_serving(256 << 20).unwrap();
    let report = prlake::ops::BackportGaps::default();
    let granted = server.clone().with_grant(prlake::Grant::new([("tool", "*")]).unwrap());
    for (engine, repos) in [(server, prlake::Repos::Named("tool".into())), (granted, prlake::Repos::All)] {
        let rows = engine.run(&report, repos).await.unwrap().rows().unwrap();
        assert!(lines(&rows, "title").contains("Fix division"));
    }
    assert!(repo.run(&["sql", "SELECT 1"]).error().starts_with("could not read _states/repo=large/"));
    assert_eq!(damage(&repo, &["verify"]), "- corrupt");
    assert_eq!(damage(&repo, &["repair"]), "");
    let of_large =
        |rows: Vec<String>| rows.into_iter().filter(|row| row.contains("\"large\"")).collect::<Vec<_>>();
    assert_eq!(of_large(everything(&repo).await), of_large(before));
    repo.run(&["forget", "large"]).ok();
    assert!(files_below(&repo.lake().join("_states/repo=large")).is_empty());
}
