//! Lets a running query see that its caller has gone.

use tokio_util::sync::CancellationToken;

tokio::task_local! {
    /// Tells work that does not yield, and so cannot be dropped, that nobody waits for it any more.
    pub(crate) static ABANDONED: CancellationToken;
}
