use std::io::{self, Write};
use std::path::PathBuf;

use prlake_answer::wording;
use prlake_core::Repos;
use prlake_dashboard as dashboard;
use prlake_error::{Error, Result};

use crate::common::Common;
use crate::stderr;

/// Write the dashboard of a repository as one file that needs no server
#[derive(clap::Args)]
#[command(after_help = "Example:\n  prlake report --html > report.html")]
pub struct Report {
    /// A clone or URL to ingest first. Without --lake or --repo, the default is the clone you are in
    #[arg(value_name = "PATH|URL")]
    source: Option<PathBuf>,
    /// Write HTML to stdout
    #[arg(long, required = true)]
    html: bool,
}

impl Report {
    pub async fn run(self, common: &Common) -> Result<()> {
        if common.all_repos {
            return Err(Error::Argument("a report is of one repository; choose it with --repo".into()));
        }
        let (workspace, repos) = common.prepare(self.source.as_deref()).await?;
        let mut engine = workspace.engine.clone();
        // The page's queries share most of their stages, which a server's caches keep.
        if !engine.has_cluster() {
            engine = engine.for_serving_with_disk(workspace.settings.memory_bytes(), u64::MAX)?;
        }
        let snapshot = engine.snapshot_for(&repos).await?;
        let repo = workspace.engine.select(&snapshot, &repos)?[0].0;
        let ask = async |panel: dashboard::Panel| {
            let answer = engine.query(Repos::Named(panel.repo), &panel.sql).await;
            let rows = answer.and_then(|answer| answer.envelope()).map_err(|error| error.to_string());
            if let Err(error) = &rows {
                stderr::line(&format!("The report lacks {}: {error}", panel.name));
            }
            Ok::<_, Error>(rows)
        };
        let mut data = dashboard::data(Some(repo), &[repo], snapshot.number, wording::all(), &ask).await?;
        dashboard::embed(&mut data, &ask).await?;
        io::stdout().write_all(dashboard::page(&data).as_bytes()).map_err(Error::io("write the report"))
    }
}
