//! Writes one repository's files, and commits them all at once.

mod bundles;
mod cleanup;
mod edit;
mod terms;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use chrono::Utc;
use tokio::runtime::Handle;
use tracing::{info, warn};

use super::claim::Claim;
use super::index::Entry;
use super::publish::GRACE;
use super::{Lake, RepoState};
use crate::{Error, Result};

/// The sole writer of one repository. Readers see none of its work until [`Writer::commit`], and
/// dropping it before that removes the files that it wrote.
///
/// Its methods block, so use it on a thread that may: inside `spawn_blocking`, for instance.
pub struct Writer {
    lake: Lake,
    runtime: Handle,
    repo: String,
    claim: Claim,
    /// The files that it has tried to write.
    written: Mutex<BTreeSet<String>>,
    sweep: Sweep,
    progress: Progress,
    /// The state that this writer started from.
    base: RepoState,
    /// The state that it will commit.
    pub state: RepoState,
}

/// Whether a writer lists the repository's folders at its end, for files that it did not write.
#[derive(PartialEq)]
enum Sweep {
    No,
    /// It removes those that can be derived, and sets the others aside.
    Unlisted,
    Everything,
}

#[derive(PartialEq)]
enum Progress {
    Writing,
    /// Its snapshot may yet land, so its files have to stay.
    InDoubt,
    Committed,
    Ended,
}

impl Writer {
    /// Claims `repo`. If another writer has it, `on_wait` is told who, and this waits.
    pub fn begin(lake: &Lake, repo: &str, runtime: Handle, on_wait: &dyn Fn(&str)) -> Result<Self> {
        let claim = Claim::acquire(lake, repo, &runtime, on_wait)?;
        let base = runtime.block_on(lake.repo(repo))?.unwrap_or_default();
        Ok(Self {
            lake: lake.clone(),
            runtime,
            repo: repo.to_owned(),
            sweep: if claim.follows_cut() { Sweep::Unlisted } else { Sweep::No },
            claim,
            written: Mutex::default(),
            progress: Progress::Writing,
            state: base.clone(),
            base,
        })
    }

    /// The repository that it writes.
    pub fn repo(&self) -> &str {
        &self.repo
    }

    /// Publishes [`Writer::state`], and returns the number of the snapshot that has it.
    pub fn commit(mut self) -> Result<u64> {
        self.derive_terms()?;
        if self.lake.bucket.is_some() {
            self.bundle_small_files()?;
        }
        let now = Utc::now();
        let (before, after) = (self.base.paths(), self.state.paths());
        let replaced: Vec<_> = before.difference(&after).map(|&path| (path.to_owned(), now)).collect();
        self.lake.sync_to_disk(after.difference(&before).copied())?;
        let (files_added, files_replaced) = (after.difference(&before).count(), replaced.len());
        self.state.retired.retain(|_, replaced_at| now - *replaced_at < GRACE);
        self.state.retired.extend(replaced);
        self.state.writer = uuid::Uuid::new_v4().to_string();
        let state = std::mem::take(&mut self.state);
        let snapshot = self.publish(Some(Arc::new(state)))?;
        info!(repo = self.repo, snapshot, files_added, files_replaced, "committed");
        Ok(snapshot)
    }

    /// Takes the repository out of the lake, and removes all its files at once.
    pub fn forget(mut self) -> Result<()> {
        let snapshot = self.publish(None)?;
        info!(repo = self.repo, snapshot, "removed the repository from the lake");
        self.sweep = Sweep::Everything;
        self.end().map(drop)
    }

    /// Commits nothing, and clears the repository's folders of files that the snapshot does not list.
    /// Returns how many it moved to `_lost/`, because they cannot be derived.
    pub fn sweep(mut self) -> Result<usize> {
        self.sweep = Sweep::Unlisted;
        let set_aside = self.end()?;
        info!(repo = self.repo, set_aside, "cleared the files that no snapshot lists");
        Ok(set_aside)
    }

    fn publish(&mut self, state: Option<Arc<RepoState>>) -> Result<u64> {
        let (repo, own) = (&self.repo, state.as_ref().map_or("", |state| &state.writer));
        let outcome = self.runtime.block_on(self.lake.advance(|index| {
            if index.writer_of(repo) == own {
                return Ok(None);
            }
            self.claim.check(index, repo)?;
            if index.writer_of(repo) != self.base.writer {
                return Err(Error::Fenced(repo.clone()));
            }
            let mut next = index.clone();
            next.repos.remove(repo);
            next.repos.extend(state.clone().map(|state| (repo.clone(), Entry::Whole(state))));
            Ok(Some(next))
        }));
        self.progress = match outcome {
            Ok(_) => Progress::Committed,
            Err(Error::CommitUnknown { .. }) => Progress::InDoubt,
            Err(_) => Progress::Writing,
        };
        outcome
    }

    fn end(&mut self) -> Result<usize> {
        let tidied = match self.progress {
            Progress::Ended => return Ok(0),
            Progress::InDoubt => None,
            Progress::Writing | Progress::Committed => Some(self.runtime.block_on(self.tidy())),
        };
        self.progress = Progress::Ended;
        self.runtime.block_on(self.claim.release(matches!(tidied, Some(Ok(_)))));
        tidied.unwrap_or(Ok(0))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        // After a failure the claim stays marked, and the next writer tidies instead.
        if let Err(error) = self.end() {
            warn!(repo = self.repo, %error, "could not clean up; the next writer will");
        }
    }
}
