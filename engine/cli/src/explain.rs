use clap::{Arg, ArgAction, ArgMatches, Command};
use prlake_answer::{Document, Style};
use prlake_error::Result;
use prlake_ops as ops;

use crate::common::Common;
use crate::op;

pub fn command() -> Command {
    let analyze = Arg::new("analyze").long("analyze").global(true).action(ArgAction::SetTrue);
    Command::new("explain")
        .about("Print an op's SQL, and the plan of each of its stages")
        .after_help("Example:\n  prlake explain backport-gaps --scope all --analyze")
        .subcommand_value_name("OP")
        .subcommand_help_heading("Ops")
        .subcommand_required(true)
        .arg(analyze.help("Add the rows and time of each stage and operator"))
        .subcommands(ops::all().iter().map(op::command))
}

pub async fn run(common: &Common, matches: &ArgMatches) -> Result<()> {
    let Some((name, matches)) = matches.subcommand() else { return Ok(()) };
    let op = op::parse(ops::find(name)?, matches)?;
    let analyzes = matches.get_flag("analyze");
    let (workspace, repos) = common.prepare(op::source(matches)).await?;
    let explanation = workspace.engine.explain(op.as_ref(), repos, analyzes).await?;

    let mut document = Document::default();
    document.code("sql", explanation.sql);
    for stage in &explanation.stages {
        document.heading(format!("Stage {}", stage.stage));
        document.code("text", &stage.plan);
    }
    if analyzes {
        let rows = explanation.stages.iter().map(|stage| {
            let times = [stage.planning, stage.running].map(|time| time.as_millis().to_string());
            [stage.stage.clone(), stage.rows.to_string()].into_iter().chain(times).collect()
        });
        let numbers = ["Rows", "Planning, ms", "Running, ms"].map(|title| (title, Style::Number));
        document.table([("Stage", Style::Plain)].into_iter().chain(numbers), rows);
    }
    common.print_document(&document)
}
