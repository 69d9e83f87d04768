//! A damaged byte or a lost snapshot never becomes a wrong answer.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use prlake::datasets::lake::Lake;
use prlake::datasets::tables;
use prlake::{Engine, Repos};
use proptest::prelude::Rng;

use crate::repair::{everything, file_in, filled};
use crate::support::*;

const FLIPS: usize = 500;

fn flip(file: &Path, bit: usize) {
    let mut bytes = fs::read(file).unwrap();
    let at = bit / 8 % bytes.len();
    bytes[at] ^= 1 << (bit % 8);
    fs::write(file, bytes).unwrap();
}

async fn rows_of(lake: &Path, table: &str) -> prlake::Result<Vec<String>> {
    let answer = Engine::open(lake)?.sql(&format!("SELECT * FROM {table}")).await?;
    let mut rows: Vec<String> = answer.rows()?.iter().map(ToString::to_string).collect();
    rows.sort();
    Ok(rows)
}

/// Flips one bit at a time, in a file of a table, a snapshot, a state or a Delta log.
async fn sweep(lake: &Path, flips: usize, is_wanted: impl Fn(&str) -> bool) {
    let name = |file: &Path| file.strip_prefix(lake).unwrap().to_str().unwrap().to_owned();
    let files: Vec<_> = files_below(lake).into_iter().filter(|file| is_wanted(&name(file))).collect();
    let (mut random, mut right) = (seeded_random(), HashMap::new());
    for _ in 0..flips {
        let (file, bit) = (&files[random.next_u32() as usize % files.len()], random.next_u32() as usize);
        let path = name(file);
        let table =
            tables::all().map(|table| table.name).find(|table| path.starts_with(&format!("{table}/")));
        let table = table.unwrap_or("decisions");
        if !right.contains_key(table) {
            right.insert(table, rows_of(lake, table).await.unwrap());
        }
        flip(file, bit);
        match rows_of(lake, table).await {
            Ok(rows) => assert_eq!(rows, right[table], "bit {bit} of {path}"),
            Err(error) => {
                assert!(
                    error.to_string().starts_with(&format!("could not read {path}")),
                    "bit {bit} of {path}: {error}"
                );
            }
        }
        let found = Lake::at(lake).unwrap().verify(None).await.unwrap().damage;
        // A damaged `_last_checkpoint` makes its log stale.
        assert!(
            found.iter().any(|damage| path.trim_end_matches("/_last_checkpoint") == damage.path),
            "bit {bit} of {path}: {found:?}"
        );
        flip(file, bit);
    }
}

#[tokio::test]
async fn each_flipped_bit_gives_the_right_rows_or_names_its_file_and_verify_finds_it() {
    let repo = filled();
    sweep(&repo.lake(), FLIPS * 3 / 5, |path| !path.starts_with('_')).await;
    sweep(&repo.lake(), FLIPS / 5, |path| path.starts_with("_snapshots") || path.ends_with(".replaced"))
        .await;

    Outcome::of(repo.program().env("PRLAKE_DELTA", "true").arg("ingest")).ok();
    repo.run(&["decision", "add", "No floats", "--path", "src"]).ok();
    sweep(&repo.lake(), FLIPS / 5, |path| path.starts_with("_delta/decisions/_delta_log")).await;
    flip(&repo.lake().join(format!("_delta/decisions/_delta_log/{:020}.json", 0)), 200);
    assert_eq!(
        [repo.run(&["verify"]).code, repo.run(&["repair"]).code, repo.run(&["verify"]).code],
        [1, 0, 0]
    );
}

#[tokio::test]
async fn the_same_holds_for_a_state_and_for_each_block_of_a_large_file() {
    let repo = Repo::with_releases(&[]);
    let mut random = seeded_random();
    let noise: String = (0..40_000).map(|_| format!("{:016x}\n", random.next_u64())).collect();
    repo.commit(
        "main",
        "Pad",
        [add(".prlake/dismissals.toml", "# Padding\n".repeat(110_000)), add("noise.txt", noise)],
    );
    repo.run(&["ingest"]).ok();
    assert!(
        files_below(&repo.lake().join("blobs")).iter().any(|file| file.metadata().unwrap().len() > 256 << 10)
    );
    sweep(&repo.lake(), 30, |path| path.starts_with("blobs") || path.starts_with("_states")).await;
}

#[tokio::test]
async fn the_files_of_the_first_release_are_checked_too() {
    let home = tempfile::tempdir().unwrap();
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("lakes/format-2"), home.path());
    sweep(home.path(), 30, |path| !path.starts_with('_')).await;
}

#[tokio::test]
async fn a_snapshot_with_no_checksum_must_agree_with_its_copy() {
    let repo = filled();
    let before = everything(&repo).await;
    let newest = file_in(&repo, "_snapshots");
    let text = fs::read_to_string(&newest).unwrap();
    let plain = format!("{}}}", text.rsplit_once(",\"checksum\"").unwrap().0);
    for file in [&newest, &newest.with_extension("copy")] {
        fs::write(file, &plain).unwrap();
    }
    assert!(repo.engine().verify(Repos::All).await.unwrap().is_sound());

    fs::write(&newest, plain.replace("\"decisions\"", "\"decisionr\"")).unwrap();
    assert!(
        repo.run(&["sql", "SELECT * FROM decisions"]).error().contains("the snapshot and its copy differ")
    );
    repo.run(&["repair"]).ok();
    assert_eq!(everything(&repo).await, before);
}

#[test]
fn a_write_after_the_newest_snapshot_and_its_copy_were_lost_waits_for_a_repair_that_keeps_their_rows() {
    for lost in ["D-1", "D-2"] {
        let repo = Repo::with_releases(&[]);
        let add = |rule| repo.run(&["decision", "add", rule, "--path", "src"]);
        repo.run(&["ingest"]).ok();
        if lost == "D-2" {
            add("Earlier").ok();
        }
        add("Lost").ok();
        for _ in ["json", "copy"] {
            fs::remove_file(file_in(&repo, "_snapshots")).unwrap();
        }
        assert!(add("Later").error().contains("is lost together with its copy"));
        assert_eq!(repo.run(&["verify"]).code, 1);
        repo.run(&["repair"]).ok();
        add("Later").ok();
        let query = format!("SELECT title FROM decisions WHERE id >= '{lost}' ORDER BY id");
        assert_eq!(repo.run(&["sql", "--format=csv", &query]).ok(), "title\nLost\nLater\n");
    }
}

#[test]
fn a_repository_whose_every_commit_was_lost_is_not_started_afresh() {
    let repo = Repo::with_releases(&[]);
    repo.run(&["ingest", "--name=other"]).ok();
    let earlier = files_below(&repo.lake().join("_snapshots"));
    repo.run(&["ingest", "--name=tool"]).ok();
    repo.run(&["decision", "add", "Lost", "--path=src", "--repo=tool"]).ok();
    for file in files_below(&repo.lake().join("_snapshots")).iter().filter(|file| !earlier.contains(file)) {
        fs::remove_file(file).unwrap();
    }
    assert!(repo.run(&["ingest", "--name=tool"]).error().contains("is lost together with its copy"));
    repo.run(&["repair"]);
    repo.run(&["ingest", "--name=tool"]).ok();
    assert_eq!(
        repo.run(&["sql", "--repo=tool", "--format=csv", "SELECT title FROM decisions"]).ok(),
        "title\nLost\n"
    );
    repo.run(&["verify"]).ok();
}
