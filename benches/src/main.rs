//! Runs prlake beside its peers on a clone, and prints times, peak memory and ratios.

mod against;
mod bench;
mod blame;
mod generated;
mod measure;
mod ops;
mod peers;
mod scale;
mod serve;
mod serve_client;
mod shapes;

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
#[command(group = clap::ArgGroup::new("mode").args(["only", "ops", "blame", "serve", "scale", "days", "shapes"]))]
struct Arguments {
    /// The repository to measure on. It is only read
    #[arg(required_unless_present_any = ["scale", "days", "shapes"])]
    clone: Option<PathBuf>,
    /// The prlake to measure. The default is the one beside this program
    #[arg(long)]
    program: Option<PathBuf>,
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
    /// With --serve, also time reports and ingests, do it all with this other prlake too, and print the ratios
    #[arg(long, value_name = "PROGRAM", requires = "serve")]
    against: Option<PathBuf>,
    /// How long those clients ask
    #[arg(long, default_value_t = 60, requires = "serve")]
    seconds: u64,
    /// Instead, ingest generated repositories of this many commits, and of a tenth of that
    #[arg(long, value_name = "COMMITS")]
    scale: Option<u64>,
    /// Instead, ingest a generated repository once for each of this many days, and compare with a fresh lake
    #[arg(long, value_name = "N")]
    days: Option<u64>,
    /// Instead, measure three kinds of generated history at two sizes: many branches, forward merges and a lock file
    #[arg(long)]
    shapes: bool,
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let program = arguments.program.clone().unwrap_or(std::env::current_exe()?.with_file_name("prlake"));
    let bench = Bench::new(&program, &arguments.clone.clone().unwrap_or_default(), arguments.runs)?;
    match arguments {
        Arguments { ops: true, .. } => bench.on_copy()?.ops()?,
        Arguments { blame: Some(ranges), .. } => bench.blame(ranges)?,
        Arguments { serve: Some(questions), against: Some(other), seconds, runs, .. } => {
            let other = Bench::new(&other, &bench.clone, runs)?.on_copy()?;
            bench.on_copy()?.against(&other, questions, seconds)?;
        }
        Arguments { serve: Some(questions), seconds, .. } => {
            let bench = bench.on_copy()?;
            bench.ingest(0)?;
            bench.serve(questions, seconds)?;
        }
        Arguments { scale: Some(commits), .. } => scale::by_size(&program, commits)?,
        Arguments { days: Some(days), runs, .. } => scale::by_day(&program, days, runs)?,
        Arguments { shapes: true, .. } => shapes::by_shape(&program)?,
        Arguments { only, sample, .. } => return Ok(u8::from(!bench.peers(&only, sample.into())?).into()),
    }
    Ok(ExitCode::SUCCESS)
}
