//! Reads a git repository into the lake, with the branches that the settings name.

use std::path::Path;

use prlake_datasets::git::Mirror;
use prlake_datasets::ingest::{Options as IngestOptions, Progress, Summary as IngestSummary};
use prlake_error::Result;
use prlake_settings::Settings;
use tokio::runtime::Handle;

use crate::Engine;

impl Engine {
    /// Brings the lake up to date with the git repository at `clone`.
    pub async fn ingest(
        &self,
        clone: &Path,
        options: IngestOptions,
        progress: impl Progress + Send + 'static,
    ) -> Result<IngestSummary> {
        self.refuse_writing()?;
        let (mirror, engine, runtime) = (Mirror::open(clone)?, self.clone(), Handle::current());
        tokio::task::spawn_blocking(move || {
            let read = |settings: Settings, mut options: IngestOptions| {
                options.trunk = options.trunk.or(settings.trunk);
                options.branches.extend(settings.branches);
                prlake_datasets::ingest::ingest(&mirror, engine.lake(), &options, &runtime, &progress)
            };
            let local = engine.sources.local(Some(mirror.git_dir()))?;
            let first = read(local.clone(), options.clone())?;
            // The settings that are committed to a bare clone are known only now.
            let state = runtime.block_on(engine.state_of(&first.repo))?;
            let committed = engine.sources.settings_of(&first.repo, &state)?;
            if (&committed.trunk, &committed.branches) == (&local.trunk, &local.branches) {
                return Ok(first);
            }
            let mut options = options;
            (options.name, options.rebuild) = (Some(first.repo), false);
            let mut second = read(committed, options)?;
            second.is_changed |= first.is_changed;
            second.diffs_read += first.diffs_read;
            second.unread_files += first.unread_files;
            Ok(second)
        })
        .await?
    }
}
