use std::path::PathBuf;

use prlake_error::Result;
use prlake_serve::Caller;
use prlake_serve::mcp::{self, Tools};

use crate::common::Common;
use crate::server_flags::{BudgetFlags, LimitFlags};

/// Offer the ops and SQL to a coding agent, as an MCP server on stdin and stdout
#[derive(clap::Args)]
#[command(after_help = "Example:\n  prlake mcp --toolset coding")]
pub struct Mcp {
    /// A clone or URL to ingest first. Without --lake or --repo, the default is the clone you are in
    #[arg(value_name = "PATH|URL")]
    source: Option<PathBuf>,
    /// Offer only these ops. The default is all
    #[arg(long, value_enum, ignore_case = true, value_delimiter = ',')]
    toolset: Vec<ToolsetFlag>,
    #[command(flatten)]
    budget: BudgetFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

impl Mcp {
    pub async fn run(self, common: &Common) -> Result<()> {
        let (workspace, repos) = common.prepare(self.source.as_deref()).await?;
        let caller = Caller::local(self.limits.start_service(workspace, repos, None)?);
        let toolsets = self.toolset.iter().map(|toolset| match toolset {
            ToolsetFlag::Coding => mcp::Toolset::Coding,
            ToolsetFlag::Tracker => mcp::Toolset::Tracker,
        });
        Tools { caller, toolsets: toolsets.collect(), budget: self.budget.into() }.serve_stdio().await
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ToolsetFlag {
    /// The ops on code and its history
    Coding,
    /// The ops on issues
    Tracker,
}
