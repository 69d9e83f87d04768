//! The flags that `serve` and `mcp` share.

use std::sync::Arc;

use clap::value_parser;
use prlake_core::Repos;
use prlake_error::{Error, Result};
use prlake_serve::{Service, TokenFile, mcp};

use crate::workspace::Workspace;

/// The memory of a server's queries, unless a flag or setting gives it.
const DEFAULT_MEMORY_MIB: u32 = 2048;

#[derive(Debug, Clone, Copy, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitFlags {
    /// The largest request
    #[arg(long, value_name = "N", default_value_t = 1024, value_parser = value_parser!(u32).range(1..))]
    max_body_kib: u32,
    /// The most rows in a reply. More is an error
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = value_parser!(u32).range(1..))]
    max_rows: u32,
    /// The most data in a reply
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = value_parser!(u32).range(1..))]
    max_reply_mib: u32,
    /// What sorts and aggregates may put in the temporary folder when that memory is full
    #[arg(long, value_name = "N", default_value_t = 0)]
    max_spill_mib: u32,
    /// How long a question may run
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = value_parser!(u32).range(1..))]
    max_seconds: u32,
    /// How many questions may run at once
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = value_parser!(u16).range(1..))]
    max_concurrent: u16,
}

#[derive(Debug, Clone, Copy, clap::Args)]
pub struct BudgetFlags {
    /// The most tokens in the reply of an MCP tool
    #[arg(long, value_name = "N", default_value_t = 8000, value_parser = value_parser!(u32).range(200..))]
    mcp_tokens: u32,
}

impl LimitFlags {
    pub fn start_service(
        self,
        workspace: Workspace,
        repos: Repos,
        tokens: Option<TokenFile>,
    ) -> Result<Arc<Service>> {
        if workspace.engine.has_cluster() {
            return Err(Error::Argument("a server answers by itself; drop --cluster".into()));
        }
        let Self { max_body_kib, max_rows, max_reply_mib, max_spill_mib, max_seconds, max_concurrent } = self;
        let max_memory_mib = workspace.settings.max_memory_mib.unwrap_or(DEFAULT_MEMORY_MIB);
        let limits = prlake_serve::Limits {
            max_body_kib,
            max_rows,
            max_reply_mib,
            max_memory_mib,
            max_spill_mib,
            max_seconds,
            max_concurrent,
        };
        Service::start(workspace.engine, repos, tokens, limits)
    }
}

impl From<BudgetFlags> for mcp::Budget {
    fn from(flags: BudgetFlags) -> Self {
        Self { tokens: flags.mcp_tokens }
    }
}
