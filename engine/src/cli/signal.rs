//! SIGTERM and Ctrl-C: the first asks a command to stop, and the second ends it.

use tokio::sync::watch;

use crate::{Error, Result};

/// Becomes true at the first signal.
#[derive(Clone)]
pub struct Stop(watch::Receiver<bool>);

impl Stop {
    pub fn on_signal() -> Result<Self> {
        let (sender, receiver) = watch::channel(false);
        #[cfg(unix)]
        let mut next = {
            use tokio::signal::unix::{SignalKind, signal};
            let listen = |kind| signal(kind).map_err(Error::io("listen for signals"));
            let (mut terminate, mut interrupt) =
                (listen(SignalKind::terminate())?, listen(SignalKind::interrupt())?);
            async move || tokio::select! { _ = terminate.recv() => (), _ = interrupt.recv() => () }
        };
        #[cfg(not(unix))]
        let next = async || drop(tokio::signal::ctrl_c().await);
        tokio::spawn(async move {
            next().await;
            sender.send_replace(true);
            next().await;
            // A writer that is cut leaves the last snapshot whole.
            std::process::exit(2);
        });
        Ok(Self(receiver))
    }

    pub fn is_asked(&self) -> bool {
        *self.0.borrow()
    }

    /// `None` if a signal comes first.
    pub async fn cuts<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut signal = self.0.clone();
        tokio::select! {
            biased;
            _ = signal.wait_for(|&is_asked| is_asked) => None,
            done = work => Some(done),
        }
    }
}
