//! Lets a running query see that its caller has gone.

use tokio_util::sync::CancellationToken;

tokio::task_local! {
    /// Is cancelled when the caller stops waiting. Work that never yields cannot be dropped, so it checks
    /// this.
    pub(crate) static ABANDONED: CancellationToken;
}
