use std::path::PathBuf;

use tokio_util::sync::CancellationToken;

use crate::Result;
use crate::serve::{Limits, Listeners, Service, TokenFile, mcp::Budget};

use super::common::Common;
use super::signal::Stop;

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
        let stop = Stop::on_signal()?;
        let tokens = self.tokens.map(TokenFile::at);
        if tokens.as_ref().map(TokenFile::read).transpose()?.is_some_and(|tokens| tokens.is_empty()) {
            super::tell("The tokens file is empty, so nobody is admitted; add one with `prlake token add`.");
        }
        let service = Service::start(common.open(None)?.engine, common.repos(), tokens, self.limits)?;
        let stopping = CancellationToken::new();
        let asked = stopping.clone();
        tokio::spawn(async move {
            stop.cuts(std::future::pending::<()>()).await;
            asked.cancel();
        });
        self.listeners.serve(service, self.budget, stopping).await
    }
}
