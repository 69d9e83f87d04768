//! SIGTERM and Ctrl-C: the first asks a command to stop, and the second ends it.

use prlake_error::Result;
use tokio_util::sync::CancellationToken;

/// A token that the first signal cancels.
pub fn stop_on_signal() -> Result<CancellationToken> {
    #[cfg(unix)]
    let mut next = {
        use tokio::signal::unix::{SignalKind, signal};
        let listen = |kind| signal(kind).map_err(prlake_error::Error::io("listen for signals"));
        let (mut terminate, mut interrupt) =
            (listen(SignalKind::terminate())?, listen(SignalKind::interrupt())?);
        async move || tokio::select! { _ = terminate.recv() => (), _ = interrupt.recv() => () }
    };
    #[cfg(not(unix))]
    let next = async || drop(tokio::signal::ctrl_c().await);
    let stop = CancellationToken::new();
    let asked = stop.clone();
    tokio::spawn(async move {
        next().await;
        asked.cancel();
        next().await;
        // An interrupted writer leaves the last snapshot intact.
        std::process::exit(2);
    });
    Ok(stop)
}
