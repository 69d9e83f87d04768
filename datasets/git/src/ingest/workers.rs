//! Reads git objects on all cores while the previous results are written.

use std::sync::{Mutex, PoisonError};

use prlake_lake::{Error, Result};
use rayon::prelude::*;

use crate::repository::Mirror;
use crate::repository::attributes::Attributes;

/// How many items each thread reads before results are written. This bounds memory.
const ITEMS_PER_THREAD: usize = 48;

/// A pool of repository handles, which keep their caches from one item to the next.
pub(super) struct Workers<'a> {
    mirror: &'a Mirror,
    pub attributes: Attributes,
    is_partial: bool,
    idle: Mutex<Vec<gix::Repository>>,
}

impl<'a> Workers<'a> {
    pub fn new(mirror: &'a Mirror, attributes: Attributes) -> Self {
        Self { mirror, attributes, is_partial: mirror.is_partial(), idle: Mutex::default() }
    }

    pub fn with_repo<T>(&self, work: impl FnOnce(&gix::Repository) -> Result<T>) -> Result<T> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let repo = idle().pop().unwrap_or_else(|| self.mirror.handle());
        let result = work(&repo).or_else(|cause| self.allow_absent().and(Err(cause)));
        idle().push(repo);
        result
    }

    /// Fails in a partial clone, which lacks nearly all objects. In any other, an absent object is counted
    /// and skipped.
    pub fn allow_absent(&self) -> Result<()> {
        if self.is_partial { Err(Error::PartialClone(self.mirror.folder().to_owned())) } else { Ok(()) }
    }

    /// Gives `write` the result of `read` for each item, in order.
    pub fn stream<I: Sync, O: Send>(
        &self,
        items: &[I],
        read: impl Fn(&gix::Repository, &I) -> Result<O> + Sync,
        mut write: impl FnMut(&I, O) -> Result<()> + Send,
    ) -> Result<()> {
        let mut ready: Vec<(&I, O)> = Vec::new();
        let last: &[I] = &[];
        for window in items.chunks(ITEMS_PER_THREAD * rayon::current_num_threads()).chain([last]) {
            let (written, next) = rayon::join(
                || ready.drain(..).try_for_each(|(item, output)| write(item, output)),
                || {
                    let read_one = |item| self.with_repo(|repo| Ok((item, read(repo, item)?)));
                    window.par_iter().map(read_one).collect::<Result<Vec<_>>>()
                },
            );
            written?;
            ready = next?;
        }
        Ok(())
    }
}
