use std::io::{self, Write};
use std::path::PathBuf;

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
        let (engine, snapshot) = (&workspace.engine, workspace.engine.snapshot_for(&repos).await?);
        let repo = engine.select(&snapshot, &repos)?[0].0;
        let ask = async |panel: dashboard::Panel| {
            let rows =
                engine.query(Repos::Named(panel.repo), panel.sql).await.and_then(|answer| answer.envelope());
            let rows = rows
                .inspect_err(|error| stderr::line(&format!("The panel {} is missing: {error}", panel.name)));
            Ok::<_, Error>(rows.map_err(|error| error.to_string()))
        };
        let data = dashboard::data(Some(repo), &[repo], snapshot.number, ask).await?;
        io::stdout().write_all(dashboard::page(&data).as_bytes()).map_err(Error::io("write the report"))
    }
}
