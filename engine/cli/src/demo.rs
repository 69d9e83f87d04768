use std::path::PathBuf;

use prlake_core::Repos;
use prlake_error::Result;
use prlake_ops::BackportGaps;

use crate::common::{Common, cache_folder};
use crate::stderr;

/// Build a small repository that shows each verdict, and report on it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  prlake demo --format markdown")]
pub struct Demo {
    /// Where to put the repository and its lake. The default is in your cache folder
    folder: Option<PathBuf>,
}

impl Demo {
    pub async fn run(self, common: &Common) -> Result<()> {
        let folder = self.folder.unwrap_or_else(|| cache_folder().join("demo"));
        let lake = common.lake.clone().unwrap_or_else(|| folder.join("lake"));
        let engine = prlake_demo::build(&folder.join("demo.git"), &lake).await?;
        common.print(&engine.run(&BackportGaps::default(), Repos::Named(prlake_demo::NAME.into())).await?)?;
        let lake = format!("--lake '{}'", engine.lake().root().to_string_lossy().replace('\'', r"'\''"));
        stderr::line(&format!("\nTry next:\n  prlake backport-gap --pr 12 {lake}\n  prlake sql {lake}"));
        Ok(())
    }
}
