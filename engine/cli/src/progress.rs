//! The progress bar of an ingest. It is drawn only on a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tokio_util::sync::CancellationToken;

use crate::stderr;

/// Shows an ingest's progress, and lets its caller cancel it.
pub struct Bar(ProgressBar, CancellationToken);

impl Bar {
    pub(crate) fn new() -> Self {
        Self::until(CancellationToken::new())
    }

    /// A bar whose ingest ends when `cancel` is cancelled.
    pub fn until(cancel: CancellationToken) -> Self {
        Self(ProgressBar::no_length().with_finish(ProgressFinish::AndClear), cancel)
    }
}

impl prlake_datasets::ingest::Progress for Bar {
    fn begin(&self, step: &str, total: usize) {
        let template =
            if total == 0 { "{spinner} {msg}" } else { "{spinner} {msg} {wide_bar} {pos}/{len}, {eta} left" };
        self.0.set_style(ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar()));
        self.0.set_message(if step == "verdicts" {
            "Judging changes".into()
        } else {
            format!("Reading {step}")
        });
        self.0.reset();
        self.0.set_length(total as u64);
        self.0.enable_steady_tick(Duration::from_millis(100));
    }

    fn advance(&self) {
        self.0.inc(1);
    }

    fn is_cancelled(&self) -> bool {
        self.1.is_cancelled()
    }

    fn pausing(&self, cause: &str, length: Duration) {
        if length >= Duration::from_secs(5) {
            self.0.suspend(|| stderr::line(&format!("Pausing for {} s: {cause}.", length.as_secs())));
        }
    }

    fn waiting_for(&self, holder: &str) {
        self.0.suspend(|| {
            stderr::line(&format!("Waiting for {holder}, which is writing this repository to the lake."))
        });
    }
}
