//! Reads a git repository into the lake, with the branches that the settings name.

use std::path::Path;

use prlake_datasets::git::Mirror;
use prlake_datasets::ingest::{Options as IngestOptions, Progress, Summary as IngestSummary, ingest_with};
use prlake_datasets::lake::Writer;
use prlake_error::{Error, Result};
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
        let (mut summary, progress) = self.ingest_if_moved(clone, options, progress).await?;
        // With nothing new in git, the lake may still be an old one, or the settings new.
        if !summary.is_changed {
            summary.is_changed = self.refresh_ledger(&summary.repo, progress).await?;
        }
        // A commit has updated the Delta logs already.
        if !summary.is_changed {
            self.lake().update_delta().await?;
        }
        self.sources.teams_of(&summary.repo, &self.state_of(&summary.repo).await?)?;
        Ok(summary)
    }

    /// The same, but it writes nothing unless git has something new. It hands `progress` back.
    #[doc(hidden)]
    pub async fn ingest_if_moved<P: Progress + Send + 'static>(
        &self,
        clone: &Path,
        options: IngestOptions,
        progress: P,
    ) -> Result<(IngestSummary, P)> {
        self.refuse_writing()?;
        let (mirror, engine, runtime) = (Mirror::open(clone)?, self.clone(), Handle::current());
        let ingest = move || {
            let read = |settings: Settings, mut options: IngestOptions| {
                options.trunk = options.trunk.or(settings.trunk.clone());
                options.branches.extend(settings.branches.clone());
                let update_derived = |writer: &mut Writer| {
                    let committed = engine.sources.settings_of(writer.repo(), &writer.state);
                    let is_read_again =
                        committed.is_ok_and(|committed| !name_same_branches(&committed, &settings));
                    if is_read_again { Ok(()) } else { engine.update_derived(writer, &progress) }
                };
                ingest_with(&mirror, engine.lake(), &options, &runtime, &progress, &update_derived)
            };
            let local = engine.sources.local(Some(mirror.git_dir()))?;
            let first = read(local.clone(), options.clone())?;
            // The settings that are committed to a bare clone are known only now.
            let state = runtime.block_on(engine.state_of(&first.repo))?;
            let committed = engine.sources.settings_of(&first.repo, &state)?;
            if name_same_branches(&committed, &local) {
                return Ok((first, progress));
            }
            let mut options = options;
            (options.name, options.rebuild) = (Some(first.repo), false);
            let mut second = read(committed, options)?;
            second.is_changed |= first.is_changed;
            second.diffs_read += first.diffs_read;
            second.unread_files += first.unread_files;
            Ok::<_, Error>((second, progress))
        };
        tokio::task::spawn_blocking(ingest).await?
    }
}

fn name_same_branches(one: &Settings, other: &Settings) -> bool {
    (&one.trunk, &one.branches) == (&other.trunk, &other.branches)
}
