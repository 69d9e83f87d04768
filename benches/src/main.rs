//! Runs prlake beside its peers on a clone, and prints times, peak memory and ratios.

mod bench;
mod blame;
mod generated;
mod measure;
mod ops;
mod peers;
mod scale;
mod serve;
mod serve_client;

use std::io::Result;
use std::path::PathBuf;
use std::process::ExitCode;

use bench::Bench;
use clap::Parser;

/// Runs prlake beside its peers on a clone, and checks that their answers agree
///
/// Build first with `cargo build --release --workspace`. The peers are git, gitql on the path, and
/// PyDriller and DuckDB in python3. One that is absent is named. The exit code is 1 if one disagrees.
#[derive(Parser)]
#[command(group = clap::ArgGroup::new("mode").args(["only", "ops", "blame", "serve", "scale", "days"]))]
struct Arguments {
    /// The repository to measure on. It is only read
    #[arg(required_unless_present_any = ["scale", "days"])]
    clone: Option<PathBuf>,
    /// How often to run each command. The median is printed
    #[arg(long, default_value_t = 3)]
    runs: usize,
    /// Run only these peers
    #[arg(long, value_enum, value_delimiter = ',')]
    only: Vec<peers::Peer>,
    /// Give PyDriller and git merge-tree one item in N, and multiply their time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    sample: u16,
    /// Instead, time the ops and functions that have no peer
    #[arg(long)]
    ops: bool,
    /// Instead, compare blame with git's, on this many ranges
    #[arg(long, value_name = "RANGES")]
    blame: Option<usize>,
    /// Instead, measure `prlake serve`: this many questions of each op, then 32 clients during an ingest
    #[arg(long, value_name = "QUESTIONS", num_args = 0..=1, default_missing_value = "100")]
    serve: Option<usize>,
    /// How long those clients ask
    #[arg(long, default_value_t = 60, requires = "serve")]
    seconds: u64,
    /// Instead, ingest generated repositories of this many commits, and of a tenth of that
    #[arg(long, value_name = "COMMITS")]
    scale: Option<u64>,
    /// Instead, ingest a generated repository once for each of this many days, and compare with a fresh lake
    #[arg(long, value_name = "N")]
    days: Option<u64>,
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let bench = Bench::new(arguments.clone.clone().unwrap_or_default(), arguments.runs)?;
    match arguments {
        Arguments { ops: true, .. } => bench.ops()?,
        Arguments { blame: Some(ranges), .. } => bench.blame(ranges)?,
        Arguments { serve: Some(questions), seconds, .. } => bench.serve(questions, seconds)?,
        Arguments { scale: Some(commits), .. } => scale::by_size(commits)?,
        Arguments { days: Some(days), runs, .. } => scale::by_day(days, runs)?,
        Arguments { only, sample, .. } => return Ok(u8::from(!bench.peers(&only, sample.into())?).into()),
    }
    Ok(ExitCode::SUCCESS)
}
