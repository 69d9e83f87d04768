use std::path::PathBuf;

use crate::Result;
use crate::serve::Limits;
use crate::serve::mcp::{Budget, Tools, Toolset};

use super::common::Common;

/// Offer the ops and SQL to a coding agent, as an MCP server on stdin and stdout
#[derive(clap::Args)]
#[command(after_help = "Example:\n  prlake mcp --toolset coding")]
pub struct Mcp {
    /// A clone or URL to ingest first. Without --lake or --repo, the default is the clone you are in
    #[arg(value_name = "PATH|URL")]
    source: Option<PathBuf>,
    /// Offer only these ops. The default is all
    #[arg(long, value_enum, ignore_case = true, value_delimiter = ',')]
    toolset: Vec<Toolset>,
    #[command(flatten)]
    budget: Budget,
    #[command(flatten)]
    limits: Limits,
}

impl Mcp {
    pub async fn run(self, common: &Common) -> Result<()> {
        let (place, repos) = common.prepare(self.source.as_deref()).await?;
        let service = place.into_service(repos, None, self.limits)?;
        Tools { caller: service.anyone(), toolsets: self.toolset, budget: self.budget }.serve_stdio().await
    }
}
