//! What a longer history costs, and a year of daily ingests.

use std::fs::{self, File};
use std::io::Result;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::bench::{Bench, TASK};
use crate::generated::Generated;
use crate::measure::{cost, median};

const DAY: u64 = 86_400;
const BRANCHES: u64 = 20;
const YEARS: u64 = 20;
const COMMITS_PER_DAY: u64 = 10;
const DAYS_BEFORE: u64 = 1000;

pub fn by_size(program: &Path, commits: u64) -> Result<()> {
    let mut seconds = Vec::new();
    for commits in [commits / 10, commits] {
        let bench = Bench::for_generated(program, 1)?;
        Generated::new(&bench.clone, YEARS * 365 * DAY / commits.max(1), commits / BRANCHES)?
            .grow(commits)?;
        let ingest = bench.ingest(0)?;
        let counts = bench.column("SELECT count(*) FROM commits")?.concat();
        let branches = bench.column("SELECT count(*) FROM branches WHERE NOT is_trunk")?.concat();
        println!(
            "{counts} commits and {branches} release branches: ingest {ingest}; report {}",
            bench.time(&["backport-gaps"])?
        );
        seconds.push(ingest.seconds);
    }
    println!("ten times the history costs {:.1} times the time", seconds[1] / seconds[0]);
    Ok(())
}

pub fn by_day(program: &Path, days: u64, runs: usize) -> Result<()> {
    let bench = Bench::for_generated(program, runs)?;
    let mut repository = Generated::new(&bench.clone, DAY / COMMITS_PER_DAY, 120 * COMMITS_PER_DAY)?;
    repository.grow(DAYS_BEFORE * COMMITS_PER_DAY)?;
    for day in 0..=days {
        repository.grow(COMMITS_PER_DAY)?;
        let ingest = bench.ingest(0)?;
        pass_a_day(&bench.lake(0))?;
        if day % (days / 4).max(1) == 0 || day == days {
            println!("day {day}: ingest {ingest}; {} files", files_below(&bench.lake(0))?.len());
        }
    }
    bench.ingest(1)?;
    println!("a fresh lake: {} files", files_below(&bench.lake(1))?.len());
    let path = bench.busiest_file()?;
    for question in [
        &["backport-gaps"][..],
        &["history", "--path", &path],
        &["context-pack", "--task", TASK],
        &["bisect-candidates", "--text", TASK],
        &["sql", "SELECT author, sum(additions) FROM pr_history GROUP BY 1"],
    ] {
        let [aged, fresh] =
            [0, 1].map(|lake| median(runs, |_| cost(&mut bench.prlake(&bench.lake(lake), question), &[0])));
        let (aged, fresh) = (aged?, fresh?);
        println!(
            "{}: {aged}, which is {:.2} times a fresh lake's",
            question[0],
            aged.seconds / fresh.seconds
        );
    }
    Ok(())
}

/// Dates the snapshots and the retired files back, so that the next ingest finds their grace over.
fn pass_a_day(lake: &Path) -> Result<()> {
    let snapshots = files_below(&lake.join("_snapshots"))?;
    if let Some(newest) = snapshots.iter().max() {
        let mut snapshot: Value = serde_json::from_slice(&fs::read(newest)?)?;
        let retired = snapshot["repos"]["generated"]["retired"].as_object_mut().into_iter().flatten();
        retired.for_each(|(_, time)| *time = "2000-01-01T00:00:00Z".into());
        // A snapshot with no checksum is trusted if its copy says the same.
        snapshot.as_object_mut().map(|keys| keys.remove("checksum"));
        for extension in ["json", "copy"] {
            fs::write(newest.with_extension(extension), snapshot.to_string())?;
        }
    }
    snapshots
        .iter()
        .try_for_each(|file| File::open(file)?.set_modified(SystemTime::now() - Duration::from_secs(DAY)))
}

fn files_below(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() { files.extend(files_below(&path)?) } else { files.push(path) }
    }
    Ok(files)
}
