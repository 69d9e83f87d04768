use prlake_core::Repos;
use prlake_error::{Error, Result};

use crate::common::Common;
use crate::progress::Bar;
use crate::stderr;

/// Remove a repository from the lake, with its decisions, imports and stored reports
///
/// This cannot be undone. Its clone stays, and a worker that lists it will ingest it again.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  prlake forget redis/redis")]
pub struct Forget {
    /// Its whole name, as `prlake status` shows it
    #[arg(value_name = "REPO")]
    name: String,
}

impl Forget {
    pub async fn run(self, common: &Common) -> Result<()> {
        if common.repos() != Repos::Only {
            return Err(Error::Argument(
                "name the repository once, with no flag: `prlake forget <REPO>`".into(),
            ));
        }
        let engine = common.open(None)?.engine;
        engine.forget(&self.name, Bar::new()).await?;
        stderr::line(&format!("Removed {} from {}.", self.name, engine.lake()));
        Ok(())
    }
}
