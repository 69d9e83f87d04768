//! Writes one repository's files, and commits them all at once.

mod commit;
mod edit;

use std::sync::Arc;

use object_store::ObjectStore;
use tokio::runtime::Handle;

use super::lock::Lock;
use super::{Lake, RepoState};
use crate::Result;

/// The sole writer of one repository. Readers see none of its work until [`Writer::commit`], and
/// dropping it before that removes the files that it wrote.
///
/// Its methods block, so use it on a thread that may: inside `spawn_blocking`, for instance.
pub struct Writer {
    lake: Lake,
    store: Arc<dyn ObjectStore>,
    runtime: Handle,
    repo: String,
    lock: Lock,
    /// The state that this writer started from.
    base: RepoState,
    /// The state that it will commit.
    pub state: RepoState,
}

impl Writer {
    /// Takes the lock on `repo`. If another writer has it, `on_wait` is told who, and this waits.
    pub fn begin(lake: &Lake, repo: &str, runtime: Handle, on_wait: &dyn Fn(&str)) -> Result<Self> {
        // A lake that cannot be read must not even get a lock file.
        runtime.block_on(lake.snapshot())?;
        let lock = Lock::acquire(lake.root(), repo, on_wait).map_err(lake.unwritable())?;
        let base = runtime.block_on(lake.snapshot())?.repos.remove(repo).unwrap_or_default();
        let (lake, store) = (lake.clone(), lake.store()?);
        Ok(Self { lake, store, runtime, repo: repo.to_owned(), lock, state: base.clone(), base })
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        // After a failure the lock file stays marked, and the next writer tidies instead.
        if self.runtime.block_on(self.tidy()).is_ok() {
            self.lock.mark_clean().ok();
        }
    }
}
