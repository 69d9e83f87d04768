//! Does the engine's work on its own threads, while Python runs others and watches for Ctrl-C.

use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

use prlake_serve::{Code, Served, Service};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::errors::{fault_of, raised};

const SIGNAL_PAUSE: Duration = Duration::from_millis(50);
/// How long Ctrl-C waits for cancelled work to let go of the lake. Past that, it ends in the background.
const CANCEL_WAIT: Duration = Duration::from_secs(1);

/// The threads that all lakes share.
pub fn workers() -> PyResult<Handle> {
    static STARTED: Mutex<Option<(u32, Handle)>> = Mutex::new(None);
    let mut started = STARTED.lock().unwrap_or_else(PoisonError::into_inner);
    match &*started {
        Some((process, workers)) if *process == std::process::id() => Ok(workers.clone()),
        // A fork has none of its parent's threads, and would wait for them for ever.
        Some(_) => Err(PyRuntimeError::new_err(
            "this process was forked from one that had opened a lake; use threads, or multiprocessing's start method 'spawn'",
        )),
        None => {
            let workers = Service::start_threads().map_err(fault_of).map_err(raised)?;
            Ok(started.insert((std::process::id(), workers)).1.clone())
        }
    }
}

/// Waits for `work` without the GIL. If a signal's handler raises, it cancels the token that it gave to `work`.
pub fn wait<T: Send + 'static, F: Future<Output = Served<T>> + Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(CancellationToken) -> F,
) -> PyResult<T> {
    let (cancel, (sender, receiver)) = (CancellationToken::new(), mpsc::channel());
    let work = work(cancel.clone());
    workers()?.spawn(async move { sender.send(work.await).ok() });
    let receiver = Mutex::new(receiver);
    let receive =
        |time| py.detach(|| receiver.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(time));
    loop {
        match receive(SIGNAL_PAUSE) {
            Ok(outcome) => return outcome.map_err(raised),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                return Err(raised(
                    Code::Internal.because("the work panicked; this is a bug in prlake, please report it"),
                ));
            }
        }
        if let Err(interrupt) = py.check_signals() {
            cancel.cancel();
            receive(CANCEL_WAIT).ok();
            return Err(interrupt);
        }
    }
}

/// Drops `work` when it is cancelled.
pub async fn until<T>(cancel: CancellationToken, work: impl Future<Output = Served<T>>) -> Served<T> {
    cancel.run_until_cancelled(work).await.unwrap_or_else(|| Err(Code::Timeout.because("it was cancelled")))
}
