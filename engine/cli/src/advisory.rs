use std::path::PathBuf;

use prlake_answer::{Document, Row, Style, text};
use prlake_error::{Error, Result};

use crate::common::Common;
use crate::stderr;

/// Import security advisories, so that their fix commits count as security fixes
#[derive(clap::Subcommand)]
pub enum AdvisoryCommand {
    /// Import the records of OSV files
    ///
    /// A record replaces the one with its id. If any is wrong, nothing is imported.
    #[command(after_help = "Example:\n  prlake advisory import CVE-2025-1234.json advisories/")]
    Import {
        /// JSON files, or folders of them
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// List those that were imported
    #[command(after_help = "Example:\n  prlake advisory list")]
    List,
    /// Take one out of the lake
    #[command(after_help = "Example:\n  prlake advisory remove CVE-2025-1234")]
    Remove {
        /// Its id
        id: String,
    },
}

fn listing(rows: &[Row]) -> Document {
    let line = |row: &Row| {
        let items = |column| row[column].as_array().into_iter().flatten().filter_map(Row::as_str);
        let fixes: Vec<&str> = items("changes").map(|sha| sha.get(..12).unwrap_or(sha)).collect();
        let fixes = if fixes.is_empty() { "none in the lake".into() } else { fixes.join(" ") };
        vec![
            text(row, "id").into(),
            items("aliases").collect::<Vec<_>>().join(" "),
            text(row, "summary").into(),
            fixes,
        ]
    };
    let columns = [
        ("Id", Style::Plain),
        ("Aliases", Style::Wrapped),
        ("Summary", Style::Clipped),
        ("Fixes", Style::Wrapped),
    ];
    let mut document = Document::default();
    document.sparse_table(&columns, rows.iter().map(line).collect());
    document
        .lines(rows.is_empty().then_some("No advisory is imported. Add some with `prlake advisory import`."));
    document
}

impl AdvisoryCommand {
    pub async fn run(self, common: &Common) -> Result<()> {
        if common.all_repos && !matches!(self, Self::List) {
            return Err(Error::Argument("an advisory is of one repository; choose it with --repo".into()));
        }
        let (workspace, repos) = common.prepare(None).await?;
        match self {
            Self::Import { paths } => {
                let imported = workspace.engine.import_advisories(repos, &paths).await?;
                imported.notes.iter().for_each(|note| stderr::line(note));
                stderr::line(&format!(
                    "Imported: {}, already there: {}.",
                    imported.ids.len(),
                    imported.unchanged
                ));
            }
            Self::List => {
                let answer = workspace.engine.advisories(repos).await?;
                return if common.is_for_people() {
                    common.print_document(&listing(&answer.rows()?))
                } else {
                    common.print(&answer)
                };
            }
            Self::Remove { id } => {
                workspace.engine.remove_advisory(repos, &id).await?;
                stderr::line(&format!("Removed {id}."));
            }
        }
        Ok(())
    }
}
