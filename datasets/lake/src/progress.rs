//! How long-running work reports to its caller.

use std::time::Duration;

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
}

/// Reports nothing.
impl Progress for () {}
