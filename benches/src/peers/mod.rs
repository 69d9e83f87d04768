//! The same work, by prlake and by another tool.

mod backports;
mod history;
mod queries;

use std::collections::BTreeSet;
use std::io::{Error, Result};
use std::process::Command;

use clap::ValueEnum;

use crate::bench::Bench;
use crate::measure::{Cost, cost_and_output, median};

/// Tools differ in what they call a rename, and git's patch ids ignore a later revert.
const LEAST_AGREEMENT: f64 = 0.95;

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum Peer {
    Duckdb,
    Gitql,
    Follow,
    MergeTree,
    Cherry,
    // Last, because a child's peak memory starts from that of this process, which they raise.
    Pydriller,
    GitLog,
}

struct Race {
    work: String,
    ours: Cost,
    theirs: Cost,
    /// How many things were the same, of how many.
    agreement: (usize, usize),
}

/// How many are in both sets, of those in either.
fn overlap(
    ours: impl IntoIterator<Item = String>,
    theirs: impl IntoIterator<Item = String>,
) -> (usize, usize) {
    let (ours, theirs) = (BTreeSet::from_iter(ours), BTreeSet::from_iter(theirs));
    (ours.intersection(&theirs).count(), ours.union(&theirs).count())
}

/// Runs a script whose last line is its own time, and returns the lines before that.
fn python(script: &str, arrange: impl FnOnce(&mut Command) -> &mut Command) -> Result<(Cost, String)> {
    let (cost, text) = cost_and_output(arrange(Command::new("python3").args(["-c", script])), &[0])?;
    let (lines, seconds) = text.trim_end().rsplit_once('\n').unwrap_or(("", text.trim_end()));
    Ok((Cost { seconds: seconds.parse().map_err(Error::other)?, ..cost }, lines.to_owned()))
}

impl Bench {
    /// Returns whether every peer that ran agrees.
    pub fn peers(&self, only: &[Peer], sample: usize) -> Result<bool> {
        let mut peers = Peer::value_variants().to_vec();
        peers.retain(|peer| only.is_empty() || only.contains(peer));
        let is_timed = peers.contains(&Peer::GitLog) || peers.contains(&Peer::Pydriller);
        let ingest = median(if is_timed { self.runs } else { 1 }, |run| self.ingest(run))?;
        println!("| Work | Peer | prlake | The peer | Times faster | Agree |\n|---|---|--:|--:|--:|--:|");
        let mut all_agree = true;
        for peer in peers {
            let races = match peer {
                Peer::GitLog => self.beside_git_log(ingest),
                Peer::Pydriller => self.beside_pydriller(ingest, sample),
                Peer::MergeTree => self.beside_merge_tree(sample),
                Peer::Cherry => self.beside_cherry(),
                Peer::Follow => self.beside_follow(),
                Peer::Duckdb => self.beside_duckdb(),
                Peer::Gitql => self.beside_gitql(),
            };
            let races = races.inspect_err(|cause| println!("| No baseline: {cause} | {peer:?} | | | | |"));
            for Race { work, ours, theirs, agreement: (same, all) } in races.unwrap_or_default() {
                let ratio = theirs.seconds / ours.seconds;
                println!("| {work} | {peer:?} | {ours} | {theirs} | {ratio:.2} | {same} of {all} |");
                all_agree &= same as f64 >= all as f64 * LEAST_AGREEMENT;
            }
        }
        Ok(all_agree)
    }
}
