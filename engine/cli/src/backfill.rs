use std::path::PathBuf;

use prlake_core::SyncOptions;
use prlake_datasets::git::Mirror;
use prlake_datasets::github::{DEFAULT_MONTHS, Summary};
use prlake_error::Result;

use crate::common::{Common, Place, find_clone};
use crate::progress::Bar;

/// Read pull requests, issues, review comments and CI runs from GitHub
///
/// From then on, `ingest` and `worker` read what has changed there. A run that is cut goes on where it
/// stopped. The token is the setting github_token, GITHUB_TOKEN, GH_TOKEN or that of `gh auth token`.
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
        let place = common.open(Some(&clone))?;
        let repo = place.refresh(&clone, common.repo.clone()).await?;
        place.read_forge(&repo, &clone, options).await
    }
}

impl Place {
    /// Syncs, and joins to git's changes what was read, even before a failure.
    pub async fn read_forge(&self, repo: &str, clone: &Mirror, options: SyncOptions) -> Result<()> {
        let synced = self.engine.sync_forge(repo, options, &Bar::new()).await;
        self.engine.join_forge(repo, clone.git_dir(), Bar::new()).await?;
        tell_synced(&synced?);
        Ok(())
    }
}

pub fn tell_synced(summary: &Summary) {
    let Summary { slug, requests, prs, issues, reviews, builds, .. } = summary;
    super::tell(&format!(
        "Read {slug} in {requests} requests. Pull requests: {prs}, issues: {issues}, review comments: {reviews}, runs: {builds}."
    ));
    for same in summary.skipped.chunk_by(|a, b| a.reason == b.reason) {
        let advice = match same[0].reason.as_str() {
            "not_wanted" => continue,
            "no_token" => "there is no token; set GITHUB_TOKEN, or run this again in an hour",
            "not_permitted" => "the token may not read them",
            reason => reason,
        };
        let parts: Vec<String> = same.iter().map(|skipped| skipped.part.replace('_', " ")).collect();
        super::tell(&format!("Not read to the end: {} ({advice}).", parts.join(", ")));
    }
}
