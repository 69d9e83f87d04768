//! How long-running work reports to its caller.

use std::time::Duration;

use crate::{Error, Result};

/// Receives progress. Every method may be called from any thread.
pub trait Progress: Sync {
    /// A step of `total` items begins.
    fn begin(&self, _step: &str, _total: usize) {}
    /// One item is done.
    fn advance(&self) {}
    /// The ingest waits for another writer.
    fn waiting_for(&self, _holder: &str) {}
    /// A sync pauses before its next request, because of a rate limit or a failure.
    fn pausing(&self, _cause: &str, _length: Duration) {}
    /// Whether the caller no longer wants an ingest. It then ends soon, and commits nothing.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl dyn Progress + '_ {
    /// An error if the work is cancelled.
    #[doc(hidden)]
    pub fn go_on(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// Reports nothing.
impl Progress for () {}
