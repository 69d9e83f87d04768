use prlake_error::Result;

use crate::common::Common;

/// Store a sentence vector for each change, so that bisect-candidates also ranks by meaning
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
    #[cfg(feature = "embeddings")]
    pub async fn run(self, common: &Common) -> Result<()> {
        let mut options = prlake_core::EmbedOptions::default();
        options.since =
            self.since.map(|text| text.parse::<prlake_settings::Date>()).transpose()?.map(|date| date.0);
        options.hub = std::env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty());
        let ((workspace, repos), began) = (common.prepare(None).await?, std::time::Instant::now());
        let done = workspace.engine.embed(repos, options, crate::progress::Bar::new()).await?;
        let seconds = began.elapsed().as_secs_f64();
        crate::stderr::line(&format!(
            "Embedded {} new changes with {} in {seconds:.1} s.",
            done.changes, done.model
        ));
        Ok(())
    }

    #[cfg(not(feature = "embeddings"))]
    pub async fn run(self, _: &Common) -> Result<()> {
        Err(crate::common::missing_feature("embeddings"))
    }
}
