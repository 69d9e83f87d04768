use std::time::Instant;

use crate::{Date, EmbedOptions, Result};

use super::common::Common;
use super::progress::Bar;

/// Store a sentence vector for each change, for the embedding leg of bisect-candidates
///
/// The first run fetches the model of the setting `embedding_model` (90 MB) from Hugging Face, or from
/// HF_ENDPOINT. The model then runs in this process. Later runs embed only the new changes.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  prlake embed --since 2024-01-01")]
pub struct Embed {
    /// Embed the changes from this date on. The default is the last 365 days
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
}

impl Embed {
    pub async fn run(self, common: &Common) -> Result<()> {
        let since = self.since.map(|text| text.parse::<Date>()).transpose()?.map(|date| date.0);
        let hub = std::env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty());
        let ((place, repos), began) = (common.prepare(None).await?, Instant::now());
        let done = place.engine.embed(repos, EmbedOptions { since, hub }, Bar::new()).await?;
        let seconds = began.elapsed().as_secs_f64();
        super::tell(&format!("Embedded {} new changes with {} in {seconds:.1} s.", done.changes, done.model));
        Ok(())
    }
}
