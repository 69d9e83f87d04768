//! Reads GitHub into the lake, with the address and token that the settings give.

use std::path::Path;

use prlake_datasets::git::Mirror;
use prlake_datasets::github::{self, Auth, Slug, Token};
use prlake_datasets::ingest::{Options as IngestOptions, Progress};
use prlake_error::{Error, Result};

use crate::Engine;

/// What to read from GitHub.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SyncOptions {
    /// The repository on GitHub. The default is that of the last sync, else the clone's remote.
    pub slug: Option<Slug>,
    /// Read at least this many months back. The default is the range so far, or 12 at first.
    pub months: Option<u32>,
}

impl Engine {
    /// Whether GitHub has been read for a repository, so that a refresh goes on with it.
    pub async fn has_forge(&self, repo: &str) -> Result<bool> {
        Ok(self.state_of(repo).await?.forge.is_some_and(|github| github.is_begun()))
    }

    /// Brings the pull requests, issues, reviews and runs of an ingested repository up to date.
    /// [`Engine::join_forge`] then carries them into `pr_history`. Dropping the future is safe.
    pub async fn sync_forge(
        &self,
        repo: &str,
        sync: SyncOptions,
        progress: &dyn Progress,
    ) -> Result<github::Summary> {
        let state = self.state_of(repo).await?;
        let (settings, mirror) = (self.sources.settings_of(repo, &state)?, Mirror::of_source(&state.source));
        if settings.github_api_url != self.sources.user_settings()?.github_api_url {
            return Err(Error::Settings {
                origin: format!("the prlake.toml of {repo}"),
                cause: "a repository may not say where tokens go; give github_api_url in PRLAKE_GITHUB_API_URL, or in a file named with --config".into(),
            });
        }
        let slug = github::choose_slug(sync.slug.as_ref(), state.forge.as_ref(), mirror.as_ref());
        let mut options = github::Options::default();
        // Send the configured token only to the configured API, or else to github.com.
        let is_its_host =
            settings.github_api_url.is_some() || slug.is_some_and(|slug| slug.host == "github.com");
        let given = settings.github_token.filter(|_| is_its_host).map(|secret| Token::new(secret.expose()));
        options.auth = given.map_or(Auth::Lookup, Auth::Token);
        (options.slug, options.months, options.api_url) = (sync.slug, sync.months, settings.github_api_url);
        options.with_builds = settings.github_builds;
        options.max_wait = std::time::Duration::from_secs(u64::from(settings.github_wait_minutes) * 60);
        Ok(github::sync(self.lake(), repo, mirror.as_ref(), &options, progress).await?)
    }

    /// Ingests again with the options of last time, which joins what a sync has read to git's changes.
    pub async fn join_forge(
        &self,
        repo: &str,
        clone: &Path,
        progress: impl Progress + Send + 'static,
    ) -> Result<()> {
        let mut options = IngestOptions::default();
        (options.name, options.keep_since) = (Some(repo.into()), true);
        self.ingest(clone, options, progress).await.map(drop)
    }
}
