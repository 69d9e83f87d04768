//! The command line. Each file is one command; the ops' commands come from their registry.

mod advisory;
mod backfill;
mod cluster;
mod common;
mod decision;
mod demo;
mod dismiss;
mod embed;
mod explain;
mod forget;
mod help;
mod ingest;
mod logging;
mod manual;
mod mcp;
mod op;
mod progress;
mod report;
mod serve;
mod server_flags;
mod shell;
mod signal;
mod sql;
mod statements;
mod status;
mod stderr;
mod tables;
mod token;
mod tracker;
mod verify;
mod worker;
mod workspace;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Args, FromArgMatches, Subcommand};
use prlake_error::{Error, Result};
use prlake_ops as ops;
use prlake_serve::STACK_BYTES;

use common::is_closed_pipe;
// What the Python module shares with the commands.
pub use common::Common;
pub use ingest::Ingest;
pub use progress::Bar;
pub use workspace::Workspace;

#[derive(Subcommand)]
enum Command {
    Ingest(ingest::Ingest),
    BackfillPrs(backfill::BackfillPrs),
    Embed(embed::Embed),
    #[command(subcommand)]
    Tracker(tracker::TrackerCommand),
    Worker(worker::Worker),
    Status(status::Status),
    Verify(verify::Verify),
    Repair(verify::Repair),
    Forget(forget::Forget),
    Sql(sql::Sql),
    Tables(tables::Tables),
    Dismiss(dismiss::Dismiss),
    #[command(subcommand)]
    Decision(decision::DecisionCommand),
    #[command(subcommand)]
    Advisory(advisory::AdvisoryCommand),
    Report(report::Report),
    Serve(serve::Serve),
    Mcp(mcp::Mcp),
    #[command(subcommand)]
    Token(token::TokenCommand),
    #[command(subcommand)]
    Cluster(cluster::ClusterCommand),
    Demo(demo::Demo),
    Completions(manual::Completions),
    Man(manual::Man),
}

fn command() -> clap::Command {
    let ops = clap::Command::new("prlake").subcommands(ops::all().iter().map(op::command));
    Common::augment_args(Command::augment_subcommands(ops).subcommand(explain::command()))
        .version(env!("CARGO_PKG_VERSION"))
        .about("Turns a repository's history into Parquet, and answers questions about it in SQL")
        .long_about(None)
        .after_help("Start with `prlake demo`, or `prlake backport-gaps <path|url>`.\nExit codes: 0, 1 for a failed gate, 2 for an error.")
        .subcommand_required(true)
        .arg_required_else_help(true)
}

/// Returns the exit code.
async fn run(arguments: Vec<OsString>) -> Result<u8> {
    // Grouping the commands takes time, and only the help needs it.
    let matches = command()
        .try_get_matches_from(&arguments)
        .unwrap_or_else(|_| help::with_groups(command()).get_matches_from(&arguments));
    let unparsed = |cause: clap::Error| Error::Argument(cause.to_string());
    let common = Common::from_arg_matches(&matches).map_err(unparsed)?;
    logging::start(common.verbose, matches.subcommand_name())?;
    match matches.subcommand() {
        Some(("explain", matches)) => explain::run(&common, matches).await?,
        Some((name, matches)) if !Command::has_subcommand(name) => {
            return op::run(&common, ops::find(name)?, matches).await;
        }
        _ => match Command::from_arg_matches(&matches).map_err(unparsed)? {
            Command::Ingest(ingest) => ingest.run(&common).await?,
            Command::BackfillPrs(backfill) => backfill.run(&common).await?,
            Command::Embed(embed) => embed.run(&common).await?,
            Command::Tracker(tracker) => tracker.run(&common).await?,
            Command::Worker(worker) => worker.run(&common).await?,
            Command::Status(status) => status.run(&common).await?,
            Command::Verify(verify) => return verify.run(&common).await,
            Command::Repair(repair) => return repair.run(&common).await,
            Command::Forget(forget) => forget.run(&common).await?,
            Command::Sql(sql) => sql.run(&common).await?,
            Command::Tables(tables) => tables.run(&common).await?,
            Command::Dismiss(dismiss) => dismiss.run(&common).await?,
            Command::Decision(decision) => decision.run(&common).await?,
            Command::Advisory(advisory) => advisory.run(&common).await?,
            Command::Report(report) => report.run(&common).await?,
            Command::Serve(serve) => serve.run(&common).await?,
            Command::Mcp(mcp) => mcp.run(&common).await?,
            Command::Token(token) => token.run(&common)?,
            Command::Cluster(cluster) => cluster.run(&common).await?,
            Command::Demo(demo) => demo.run(&common).await?,
            Command::Completions(completions) => completions.run(command())?,
            Command::Man(man) => man.run(command())?,
        },
    }
    Ok(0)
}

/// Runs the command with this process's arguments.
pub fn main() -> ExitCode {
    main_with(std::env::args_os().collect()).into()
}

/// Runs the command with these arguments, of which the first is its name, and returns the exit code. The process must
/// then end.
pub fn main_with(arguments: Vec<OsString>) -> u8 {
    let runtime =
        tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(STACK_BYTES).build();
    let outcome = runtime.map_err(Error::io("start threads")).and_then(|runtime| {
        let outcome = runtime.block_on(runtime.spawn(run(arguments)));
        // The process is about to end, and need not wait for what a closed pipe left running.
        std::mem::forget(runtime);
        outcome?
    });
    match outcome {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            tracing::debug!(error = &error as &dyn std::error::Error, "the command failed");
            stderr::error(&error);
            2
        }
    }
}
