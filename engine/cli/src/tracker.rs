use std::path::{Path, PathBuf};

use prlake_answer::{Document, Style};
use prlake_datasets::lake::Holds;
use prlake_error::{Error, Result};
use prlake_records::trackers::{GITHUB, Link};

use crate::common::{Common, name_and_value};
use crate::stderr;

/// Link issue trackers and CI histories to a repository
#[derive(clap::Subcommand)]
pub enum TrackerCommand {
    /// Link a file of records, and read it now and whenever it has changed
    ///
    /// The file is CSV, JSON Lines or Parquet. A Jira CSV export works as it is. If any row is wrong,
    /// nothing changes.
    #[command(
        after_help = "Example:\n  prlake tracker link jira.csv --primary --column fixed_by='Pull request'"
    )]
    Link {
        /// The file, or `github` to give GitHub's issues a place in the order
        source: PathBuf,
        /// The tracker's name. The default is the file's. A tracker of that name is replaced
        #[arg(long)]
        name: Option<String>,
        /// Put it first. Where trackers have the same key, the first one's record counts
        #[arg(long)]
        primary: bool,
        /// The records are CI runs, not issues and pull requests
        #[arg(long)]
        builds: bool,
        /// The heading of a field, where the file has an unusual one
        #[arg(long, value_name = "FIELD=HEADING", value_parser = name_and_value)]
        column: Vec<(String, String)>,
    },
    /// List the linked trackers, primary first
    #[command(after_help = "Example:\n  prlake tracker list --repo redis/redis")]
    List,
    /// Take a tracker and its records out of the lake
    #[command(after_help = "Example:\n  prlake tracker unlink jira")]
    Unlink {
        /// Its name
        name: String,
    },
}

impl TrackerCommand {
    pub async fn run(self, common: &Common) -> Result<()> {
        if common.all_repos {
            return Err(Error::Argument("trackers are of one repository; choose it with --repo".into()));
        }
        let (workspace, repos) = common.prepare(None).await?;
        match self {
            Self::Link { source, name, primary, builds, column } => {
                let mut link = Link::default();
                link.path = Some(source).filter(|source| source != Path::new(GITHUB) || source.is_file());
                link.holds = if builds { Holds::Builds } else { Holds::Items };
                (link.name, link.columns, link.is_primary) = (name, column.into_iter().collect(), primary);
                let linked = workspace.engine.link_tracker(repos, link).await?;
                linked.notes.iter().for_each(|note| stderr::line(note));
                stderr::line(&match linked.tracker.path {
                    Some(_) => {
                        format!("Linked {}. Records: {}.", linked.tracker.name, linked.tracker.records)
                    }
                    None => "Linked GitHub's issues. `prlake backfill-prs` reads them.".into(),
                });
            }
            Self::List => {
                let snapshot = workspace.engine.snapshot_for(&repos).await?;
                let linked = &workspace.engine.select(&snapshot, &repos)?[0].1.trackers;
                let lines = linked.iter().map(|tracker| {
                    let file = tracker
                        .path
                        .as_ref()
                        .map(|path| (tracker.records.to_string(), path.display().to_string()));
                    let (holds, (records, path)) = (
                        if tracker.holds == Holds::Builds { "builds" } else { "issues" },
                        file.unwrap_or_default(),
                    );
                    vec![tracker.name.clone(), holds.into(), records, path]
                });
                let mut document = Document::default();
                let columns = [
                    ("Tracker", Style::Plain),
                    ("Holds", Style::Plain),
                    ("Records", Style::Number),
                    ("File", Style::Code),
                ];
                document.sparse_table(&columns, lines.collect());
                document.lines(
                    linked.is_empty().then_some("No tracker is linked. Link one with `prlake tracker link`."),
                );
                common.print_document(&document)?;
            }
            Self::Unlink { name } => {
                workspace.engine.unlink_tracker(repos, &name).await?;
                stderr::line(&format!("Unlinked {name}."));
            }
        }
        Ok(())
    }
}
