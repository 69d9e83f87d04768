use std::path::PathBuf;

use prlake_core::SyncOptions;
use prlake_datasets::github::DEFAULT_MONTHS;
use prlake_error::Result;

use crate::common::{Common, find_clone};

/// Read pull requests, issues, review comments and CI runs from GitHub
///
/// From then on, `ingest` and `worker` read what has changed there. An interrupted run resumes where it
/// stopped. The token is the setting github_token, GH_TOKEN, GITHUB_TOKEN or that of `gh auth token`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  prlake backfill-prs https://github.com/pytest-dev/pytest --months 12")]
pub struct BackfillPrs {
    /// A clone, or the URL of one
    #[arg(value_name = "PATH|URL", default_value = ".")]
    source: PathBuf,
    /// How many months back to read. Open pull requests are read whatever their age
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MONTHS, value_parser = clap::value_parser!(u32).range(1..=1200))]
    months: u32,
    /// The repository on GitHub, if the clone's remote does not name it
    #[arg(long, value_name = "[HOST/]OWNER/NAME")]
    github: Option<String>,
}

impl BackfillPrs {
    pub async fn run(self, common: &Common) -> Result<()> {
        let mut options = SyncOptions::default();
        (options.slug, options.months) =
            (self.github.as_deref().map(str::parse).transpose()?, Some(self.months));
        let clone = find_clone(&self.source)?;
        let workspace = common.open(Some(&clone))?;
        let repo = workspace.refresh(&clone, common.repo.clone(), None).await?;
        workspace.sync_github(&repo, &clone, options).await
    }
}
