//! The open lake that a command works on, and how it is brought up to date.

use std::path::Path;

use prlake_core::{Engine, SyncOptions};
use prlake_datasets::git::Mirror;
use prlake_datasets::github::Summary;
use prlake_datasets::ingest::Options as IngestOptions;
use prlake_error::{Error, Result};
use prlake_settings::{Settings, Sources};

use crate::progress::Bar;
use crate::stderr;

/// A lake, with the settings of the folder that the command is about.
pub struct Workspace {
    /// The lake's engine.
    pub engine: Engine,
    pub(crate) sources: Sources,
    /// The settings, overridden by the flags.
    pub settings: Settings,
}

impl Workspace {
    /// Ingests with the options of last time, and returns the repository's name. Settings that hold for one question
    /// only must not make the ledger again, so it writes nothing unless git has something new.
    pub(crate) async fn refresh(
        &self,
        clone: &Mirror,
        name: Option<String>,
        upstream: Option<String>,
    ) -> Result<String> {
        let mut options = IngestOptions::default();
        (options.name, options.upstream, options.keep_since) = (name, upstream, true);
        let ingest = async |options| self.engine.ingest_if_moved(clone.git_dir(), options, Bar::new()).await;
        let (summary, _) = match ingest(options.clone()).await {
            // Clones with no remote are often all called `repo` or `src`.
            Err(Error::Data(prlake_datasets::Error::NameTaken(name))) if options.name.is_none() => {
                let parent = clone.folder().parent().and_then(Path::file_name).unwrap_or_default();
                options.name = Some(format!("{}/{name}", parent.to_string_lossy()));
                ingest(options).await?
            }
            summary => summary?,
        };
        Ok(summary.repo)
    }

    /// Reads GitHub, and joins what was read to git's changes, even if the sync then failed.
    pub(crate) async fn sync_github(&self, repo: &str, clone: &Mirror, options: SyncOptions) -> Result<()> {
        let synced = self.engine.sync_forge(repo, options, &Bar::new()).await;
        self.engine.join_forge(repo, clone.git_dir(), Bar::new()).await?;
        print_sync_summary(&synced?);
        Ok(())
    }
}

pub fn print_sync_summary(summary: &Summary) {
    let Summary { slug, requests, prs, issues, reviews, builds, .. } = summary;
    stderr::line(&format!(
        "Read {slug} in {requests} requests. Pull requests: {prs}, issues: {issues}, review comments: {reviews}, runs: {builds}."
    ));
    for same in summary.skipped.chunk_by(|a, b| a.reason == b.reason) {
        let advice = match same[0].reason.as_str() {
            "not_wanted" => continue,
            "no_token" => "there is no token; set GITHUB_TOKEN, or run this again in an hour",
            "not_permitted" => "the token may not read them, or the repository has turned them off",
            "not_listed" => "GitHub would not list them all",
            "not_served" => &format!(
                "GitHub failed to serve {}; `prlake backfill-prs` tries again",
                summary.unserved.join(", ")
            ),
            reason => reason,
        };
        let parts: Vec<String> = same.iter().map(|skipped| skipped.part.replace('_', " ")).collect();
        stderr::line(&format!("Not read to the end: {} ({advice}).", parts.join(", ")));
    }
}
