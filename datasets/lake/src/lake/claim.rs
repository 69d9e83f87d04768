//! The right to write one repository: a lock in a folder, and a lease in a bucket.

use tokio::runtime::Handle;
use tracing::{debug, warn};

use super::Lake;
use super::index::Index;
use super::lease::Lease;
use super::lock::Lock;
use crate::{Error, Result};

#[derive(Debug)]
pub(super) enum Claim {
    Lock(Lock),
    Lease(Lease),
}

impl Claim {
    /// Blocks until the repository is free. Once this returns, a writer whose lease expired can no longer
    /// commit.
    pub fn acquire(lake: &Lake, repo: &str, runtime: &Handle, on_wait: &dyn Fn(&str)) -> Result<Self> {
        // A lake that cannot be read must not even get a lock file.
        let index = runtime.block_on(lake.index())?;
        let host = std::fs::read_to_string("/etc/hostname").map(|host| format!(" on {}", host.trim()));
        let own_name = format!("process {}{}", std::process::id(), host.unwrap_or_default());
        let claim = match lake.bucket {
            None => {
                Self::Lock(Lock::acquire(&lake.root, repo, &own_name, on_wait).map_err(lake.unwritable())?)
            }
            Some(_) => {
                Self::Lease(runtime.block_on(lake.lease(repo, index.fence_of(repo), own_name, on_wait))?)
            }
        };
        debug!(repo, was_interrupted = claim.was_interrupted(), "claimed the repository for writing");
        if index.version.is_empty() {
            runtime.block_on(lake.initialize())?;
        }
        if let Self::Lease(Lease { was_interrupted: true, generation, .. }) = claim {
            // Writing the fence also uses up the snapshot number that a late commit of the previous holder
            // would get.
            runtime.block_on(lake.commit_edit(|index| {
                claim.check(index, repo)?;
                let mut next = index.clone();
                Ok((next.fences.insert(repo.to_owned(), generation) != Some(generation)).then_some(next))
            }))?;
        }
        Ok(claim)
    }

    /// Fails if another writer has taken over.
    pub fn check(&self, index: &Index, repo: &str) -> Result<()> {
        match self {
            Self::Lease(lease) if lease.generation < index.fence_of(repo) => {
                Err(Error::Fenced(repo.to_owned()))
            }
            _ => Ok(()),
        }
    }

    /// Whether the previous writer stopped before it had cleaned up.
    pub fn was_interrupted(&self) -> bool {
        match self {
            Self::Lock(lock) => lock.was_interrupted,
            Self::Lease(lease) => lease.was_interrupted,
        }
    }

    /// Gives up the claim. Unless `is_clean`, the next writer looks for leftover files.
    pub async fn release(&mut self, is_clean: bool) {
        match self {
            Self::Lock(lock) if is_clean => {
                if let Err(error) = lock.mark_clean() {
                    warn!(%error, "could not mark the lock as clean; the next writer will clean up again");
                }
            }
            Self::Lock(_) => {}
            Self::Lease(lease) => lease.release(is_clean).await,
        }
    }
}

impl Lake {
    /// Whether a writer of `repo` is running, or was interrupted before it had cleaned up.
    pub async fn is_being_written(&self, repo: &str) -> Result<bool> {
        if self.bucket.is_some() { self.is_leased(repo).await } else { Ok(self.has_unfinished_writer(repo)) }
    }
}
