//! Sends the messages of prlake and its libraries to standard error.

use prlake_error::{Error, Result};
use prlake_serve::REQUEST_LOG_TARGET;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::stderr;

/// A target matches by its start, so this is every crate of prlake.
const PRLAKE_TARGET: &str = "prlake";
/// The libraries whose details `-vv` adds. The SQL parser and the HTTP stack would drown them.
const MAIN_LIBRARIES: [&str; 3] = ["datafusion", "object_store", "ballista"];

fn filter(verbosity: u8, command: Option<&str>) -> Targets {
    let prlake_at = |level| Targets::new().with_target(PRLAKE_TARGET, level);
    match (verbosity, command) {
        (0, Some("serve")) => prlake_at(LevelFilter::WARN).with_target(REQUEST_LOG_TARGET, LevelFilter::INFO),
        (0, Some("cluster")) => prlake_at(LevelFilter::WARN).with_target("prlake_cluster", LevelFilter::INFO),
        (0, _) => prlake_at(LevelFilter::ERROR),
        (1, _) => prlake_at(LevelFilter::INFO).with_default(LevelFilter::WARN),
        (2, _) => prlake_at(LevelFilter::DEBUG)
            .with_targets(MAIN_LIBRARIES.map(|library| (library, LevelFilter::DEBUG)))
            .with_default(LevelFilter::INFO),
        _ => Targets::new().with_default(LevelFilter::TRACE),
    }
}

/// Starts logging for a command, as `RUST_LOG` says or else as the count of `-v` does.
pub fn start(verbosity: u8, command: Option<&str>) -> Result<()> {
    let filter = match std::env::var("RUST_LOG").ok().filter(|text| !text.trim().is_empty()) {
        None => filter(verbosity, command),
        // The variable may be meant for another program, so it must not stop this one.
        Some(text) => text.parse().unwrap_or_else(|cause| {
            stderr::line(&format!(
                "RUST_LOG is ignored ({cause}); write it as in debug, or prlake=debug,object_store=info."
            ));
            filter(verbosity, command)
        }),
    };
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).log_internal_errors(false);
    tracing_subscriber::registry().with(lines).with(filter).try_init().map_err(Error::bug)
}
