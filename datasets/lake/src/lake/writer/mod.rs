//! Writes one repository's files, and commits them all at once.

mod bundles;
mod cleanup;
mod commit_ids;
mod edit;
mod merge;
mod terms;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use chrono::Utc;
use tokio::runtime::Handle;
use tracing::{info, warn};

use super::claim::Claim;
use super::index::RepoEntry;
use super::publish::GRACE_PERIOD;
use super::replaced::{LOST_SNAPSHOT, Replaced};
use super::{Lake, RepoState, layout};
use crate::error::unreadable;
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
    cleanup_scope: CleanupScope,
    phase: Phase,
    /// The state that this writer started from.
    base: RepoState,
    replaced: Replaced,
    /// The state that it will commit.
    pub state: RepoState,
}

/// Which files a writer looks at when it cleans up.
#[derive(PartialEq)]
enum CleanupScope {
    /// Those that it wrote or started from. This needs no listing.
    KnownFiles,
    /// Every file in the repository's folders. An unlisted one is removed if it can be derived, and else
    /// moved to `_lost/`.
    Unlisted,
    /// Every file, also in `_lost/`, because the repository is being forgotten.
    Everything,
}

#[derive(PartialEq)]
enum Phase {
    Writing,
    /// The commit may still succeed, so its files have to stay.
    InDoubt,
    Committed,
    Ended,
}

impl Writer {
    /// Claims `repo`. If another writer has it, `on_wait` is told who, and this waits.
    pub fn begin(lake: &Lake, repo: &str, runtime: Handle, on_wait: &dyn Fn(&str)) -> Result<Self> {
        let mut claim = Claim::acquire(lake, repo, &runtime, on_wait)?;
        let replaced = runtime.block_on(Replaced::read(lake, repo))?;
        let base = runtime.block_on(lake.repo(repo))?.unwrap_or_default();
        if runtime.block_on(replaced.is_outdated(lake, repo, &base))? {
            let is_clean = !claim.was_interrupted();
            runtime.block_on(claim.release(is_clean));
            return Err(unreadable(layout::SNAPSHOTS)(LOST_SNAPSHOT));
        }
        Ok(Self {
            lake: lake.clone(),
            runtime,
            repo: repo.to_owned(),
            cleanup_scope: if claim.was_interrupted() {
                CleanupScope::Unlisted
            } else {
                CleanupScope::KnownFiles
            },
            claim,
            written: Mutex::default(),
            phase: Phase::Writing,
            state: base.clone(),
            base,
            replaced,
        })
    }

    /// The repository that it writes.
    pub fn repo(&self) -> &str {
        &self.repo
    }

    /// Publishes [`Writer::state`], and returns the number of the snapshot that has it.
    pub fn commit(mut self) -> Result<u64> {
        self.derive_terms()?;
        self.index_commits()?;
        self.add_block_checksums();
        self.replace(&[(Default::default(), self.state.coverage())].into())?;
        if self.lake.bucket.is_some() {
            self.bundle_small_files()?;
        }
        let now = Utc::now();
        let (before, after) = (self.base.paths(), self.state.paths());
        let replaced: Vec<_> = before.difference(&after).map(|&path| (path.to_owned(), now)).collect();
        self.lake.sync_to_disk(after.difference(&before).copied())?;
        let (files_added, files_replaced) = (after.difference(&before).count(), replaced.len());
        self.state.retired.retain(|_, replaced_at| now - *replaced_at < GRACE_PERIOD);
        self.state.retired.extend(replaced);
        self.state.writer = uuid::Uuid::new_v4().to_string();
        let state = std::mem::take(&mut self.state);
        let snapshot = self.publish(Some(Arc::new(state)))?;
        if let Err(error) =
            self.runtime.block_on(self.replaced.add(&self.lake, &self.repo, &self.base.writer))
        {
            warn!(repo = self.repo, %error, "could not note the commit beside the locks");
        }
        info!(repo = self.repo, snapshot, files_added, files_replaced, "committed");
        Ok(snapshot)
    }

    /// Takes the repository out of the lake, and removes all its files at once.
    pub fn forget(mut self) -> Result<()> {
        self.runtime.block_on(self.lake.set_side_file(&layout::replaced_path(&self.repo), None))?;
        let snapshot = self.publish(None)?;
        info!(repo = self.repo, snapshot, "removed the repository from the lake");
        self.cleanup_scope = CleanupScope::Everything;
        self.end().map(drop)
    }

    /// Commits nothing, and clears the repository's folders of files that the snapshot does not list.
    /// Returns how many it moved to `_lost/`, because they cannot be derived.
    pub fn sweep(mut self) -> Result<usize> {
        self.cleanup_scope = CleanupScope::Unlisted;
        let set_aside = self.end()?;
        info!(repo = self.repo, set_aside, "cleared the files that no snapshot lists");
        Ok(set_aside)
    }

    fn publish(&mut self, state: Option<Arc<RepoState>>) -> Result<u64> {
        let (repo, own) = (&self.repo, state.as_ref().map_or("", |state| &state.writer));
        let outcome = self.runtime.block_on(self.lake.commit_edit(|index| {
            if index.writer_of(repo) == own {
                return Ok(None);
            }
            self.claim.check(index, repo)?;
            if index.writer_of(repo) != self.base.writer {
                return Err(Error::Fenced(repo.clone()));
            }
            let mut next = index.clone();
            next.repos.remove(repo);
            next.repos.extend(state.clone().map(|state| (repo.clone(), RepoEntry::Inline(state))));
            Ok(Some(next))
        }));
        self.phase = match outcome {
            Ok(_) => Phase::Committed,
            Err(Error::CommitUnknown { .. }) => Phase::InDoubt,
            Err(_) => Phase::Writing,
        };
        outcome
    }

    fn end(&mut self) -> Result<usize> {
        let cleaned = match self.phase {
            Phase::Ended => return Ok(0),
            Phase::InDoubt => None,
            Phase::Writing | Phase::Committed => Some(self.runtime.block_on(self.finish())),
        };
        self.phase = Phase::Ended;
        self.runtime.block_on(self.claim.release(matches!(cleaned, Some(Ok(_)))));
        cleaned.unwrap_or(Ok(0))
    }

    /// Serves the readers that do not read the snapshot. Returns how many files it moved to `_lost/`.
    async fn finish(&self) -> Result<usize> {
        let cleaned = self.clean_up().await;
        // An interrupted writer may have committed, and left the logs behind.
        if self.phase == Phase::Committed || self.cleanup_scope != CleanupScope::KnownFiles {
            self.lake.update_delta().await?;
        }
        cleaned
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        // After a failure the claim stays marked as unclean, and the next writer cleans up instead.
        if let Err(error) = self.end() {
            warn!(repo = self.repo, %error, "could not clean up; the next writer will");
        }
    }
}
