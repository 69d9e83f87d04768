use std::collections::BTreeMap;
use std::path::PathBuf;

use prlake_answer::{Document, Row, Style, text};
use prlake_error::{Error, Result};
use prlake_records::decisions::Recorded;

use crate::common::{Common, name_and_value};
use crate::stderr;

/// Record the decisions and constraints that briefs and packs show
#[derive(clap::Subcommand)]
pub enum DecisionCommand {
    /// Record one, attached to files or symbols
    ///
    /// A brief says "check" when a diff adds code that is named after `Rejected:`, or any
    /// snake_case name of a constraint.
    #[command(
        after_help = "Example:\n  prlake decision add 'Take connections from the pool. Rejected: `dial`' --path src/net/"
    )]
    Add(Add),
    /// Record those in a CSV, JSON, TOML or Parquet file, or in a folder of ADRs
    ///
    /// A row replaces the one with its id. If any row is wrong, nothing is recorded.
    #[command(after_help = "Example:\n  prlake decision import docs/adr")]
    Import {
        /// The file or folder
        path: PathBuf,
        /// The heading of a field, where the file has an unusual one
        #[arg(long, value_name = "FIELD=HEADING", value_parser = name_and_value)]
        column: Vec<(String, String)>,
    },
    /// List them
    #[command(after_help = "Example:\n  prlake decision list --all")]
    List {
        /// List the retired ones too
        #[arg(long)]
        all: bool,
    },
    /// Take one out of briefs and packs. It stays in the lake
    #[command(after_help = "Example:\n  prlake decision retire D-3 --reason 'The pool is gone'")]
    Retire {
        /// Its id
        id: String,
        /// Why
        #[arg(long, default_value = "")]
        reason: String,
    },
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("place").required(true).multiple(true))]
pub struct Add {
    /// What was decided, and why
    text: String,
    /// The files or folders that it is about
    #[arg(long, group = "place")]
    path: Vec<String>,
    /// The functions or types that it is about
    #[arg(long, group = "place")]
    symbol: Vec<String>,
    /// What it is
    #[arg(long, value_parser = ["decision", "constraint"], ignore_case = true, default_value = "decision")]
    kind: String,
    /// Words to file it under
    #[arg(long)]
    tag: Vec<String>,
    /// Where it is written down, or who said so
    #[arg(long)]
    source: Option<String>,
    /// Show it before others of its kind
    #[arg(long)]
    pin: bool,
    /// Whether it holds
    #[arg(long, value_parser = ["active", "conflicted", "proposed"], ignore_case = true, default_value = "active")]
    status: String,
    /// Its id. A decision that has this id is replaced
    #[arg(long)]
    id: Option<String>,
}

fn report(recorded: &Recorded) {
    recorded.notes.iter().for_each(|note| stderr::line(note));
    stderr::line(&match (recorded.ids.as_slice(), recorded.unchanged) {
        ([id], 0) => format!("Recorded {id}."),
        (ids, unchanged) => format!("Recorded: {}, already there: {unchanged}.", ids.len()),
    });
}

fn listing(rows: &[Row]) -> Document {
    let lines = rows.iter().map(|row| {
        let targets =
            ["paths", "symbols"].into_iter().flat_map(|column| row[column].as_array().into_iter().flatten());
        let pinned = if row["is_pinned"] == true { ", pinned" } else { "" };
        let targets = targets.filter_map(Row::as_str).collect::<Vec<_>>().join(", ");
        vec![
            text(row, "id").into(),
            text(row, "kind").into(),
            format!("{}{pinned}", text(row, "status")),
            text(row, "title").into(),
            targets,
        ]
    });
    let columns = [
        ("Id", Style::Plain),
        ("Kind", Style::Plain),
        ("Status", Style::Plain),
        ("Title", Style::Clipped),
        ("On", Style::Wrapped),
    ];
    let mut document = Document::default();
    document.sparse_table(&columns, lines.collect());
    document.lines(rows.is_empty().then_some("No decision is recorded. Add one with `prlake decision add`."));
    document
}

impl DecisionCommand {
    pub async fn run(self, common: &Common) -> Result<()> {
        if common.all_repos && !matches!(self, Self::List { .. }) {
            return Err(Error::Argument("a decision is of one repository; choose it with --repo".into()));
        }
        let (workspace, repos) = common.prepare(None).await?;
        match self {
            Self::Add(add) => {
                let decision = prlake_datasets::tables::Decision {
                    id: add.id.unwrap_or_default(),
                    kind: add.kind,
                    tags: add.tag,
                    value: add.text,
                    status: add.status,
                    is_pinned: add.pin,
                    source: add.source,
                    paths: add.path,
                    symbols: add.symbol,
                    ..Default::default()
                };
                report(&workspace.engine.add_decisions(repos, vec![decision]).await?);
            }
            Self::Import { path, column } => {
                report(&workspace.engine.import_decisions(repos, &path, &BTreeMap::from_iter(column)).await?)
            }
            Self::List { all } => {
                let answer = workspace.engine.decisions(repos, all).await?;
                return if common.is_for_people() {
                    common.print_document(&listing(&answer.rows()?))
                } else {
                    common.print(&answer)
                };
            }
            Self::Retire { id, reason } => {
                workspace.engine.retire_decision(repos, &id, &reason).await?;
                stderr::line(&format!("Retired {id}."));
            }
        }
        Ok(())
    }
}
