use std::io::{self, Write};
use std::path::PathBuf;

use prlake_answer::wording;
use prlake_core::Repos;
use prlake_dashboard::{self as dashboard, Page};
use prlake_error::{Error, Result};

use crate::common::Common;
use crate::stderr;

/// Write the dashboard of a repository as one file that needs no server
///
/// With --all-repos, the file has only the page of pull requests, for the whole lake.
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
        let (workspace, repos) = common.prepare(self.source.as_deref()).await?;
        let mut engine = workspace.engine.clone();
        // The page's queries share most of their stages, which a server's caches keep.
        if !engine.has_cluster() {
            engine = engine.for_serving_with_disk(workspace.settings.memory_bytes(), u64::MAX)?;
        }
        let snapshot = engine.snapshot_for(&repos).await?;
        let names: Vec<&str> =
            workspace.engine.select(&snapshot, &repos)?.iter().map(|repo| repo.0).collect();
        let repo = (repos != Repos::All).then(|| names[0]);
        let ask = async |panel: dashboard::Panel| {
            let answer = engine.query(panel.repo.map_or(Repos::All, Repos::Named), &panel.sql).await;
            let rows = answer.and_then(|answer| answer.envelope()).map_err(|error| error.to_string());
            if let Err(error) = &rows {
                stderr::line(&format!("The report lacks {}: {error}", panel.name));
            }
            Ok::<_, Error>(rows)
        };
        let mut data = dashboard::data(repo, &names, snapshot.number, wording::all());
        if repo.is_some() {
            data["panels"] = Page::Backports.panels(repo, &ask).await?;
            dashboard::embed(&mut data, &ask).await?;
        }
        data["pulls"] = Page::Pulls.panels(repo, &ask).await?;
        io::stdout().write_all(dashboard::page(&data).as_bytes()).map_err(Error::io("write the report"))
    }
}
