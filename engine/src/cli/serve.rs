use std::path::PathBuf;

use crate::Result;
use crate::serve::{Limits, Listeners, TokenFile, mcp::Budget};

use super::common::Common;
use super::signal::stop_on_signal;

/// Serve the ops, SQL and a dashboard over HTTP, MCP and the Postgres protocol
///
/// The server only reads the lake, and answers from its newest snapshot; keep that fresh with `prlake worker`.
/// SIGTERM or Ctrl-C ends it once the running questions are answered, and a second one ends it at once.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  prlake serve --pg-listen 127.0.0.1:5433")]
pub struct Serve {
    #[command(flatten)]
    listeners: Listeners,
    /// Admit only the tokens in this file, which `prlake token` writes. Without it, only this machine is served
    #[arg(long, value_name = "FILE")]
    tokens: Option<PathBuf>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    budget: Budget,
}

impl Serve {
    pub async fn run(self, common: &Common) -> Result<()> {
        let stop = stop_on_signal()?;
        let tokens = self.tokens.map(TokenFile::at);
        if tokens.as_ref().map(TokenFile::read).transpose()?.is_some_and(|tokens| tokens.is_empty()) {
            super::tell("The tokens file is empty, so nobody is admitted; add one with `prlake token add`.");
        }
        let service = common.open(None)?.into_service(common.repos(), tokens, self.limits)?;
        self.listeners.serve(service, self.budget, stop).await
    }
}
