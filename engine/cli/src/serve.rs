use std::path::PathBuf;

use clap::value_parser;
use prlake_error::Result;
use prlake_serve::{Server, TokenFile, http};

use crate::common::Common;
use crate::server_flags::{BudgetFlags, LimitFlags};
use crate::signal::stop_on_signal;
use crate::stderr;

/// Serve the ops, SQL and a dashboard over HTTP, MCP and the Postgres protocol
///
/// The server only reads the lake, and answers from its newest snapshot; keep that fresh with `prlake worker`.
/// SIGTERM or Ctrl-C ends it once the running questions are answered, and a second one ends it at once.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  prlake serve --pg-listen 127.0.0.1:5433")]
pub struct Serve {
    /// Where to serve HTTP, MCP and the dashboard
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7878")]
    listen: String,
    /// Where to serve the Postgres protocol
    #[arg(long, value_name = "ADDRESS")]
    pg_listen: Option<String>,
    /// Also answer HTTP requests for this host name, and from its pages
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Require TLS on both ports, with this chain of certificates in PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// How many connections each port keeps open
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = value_parser!(u16).range(1..))]
    max_connections: u16,
    /// Admit only the tokens in this file, which `prlake token` writes. Without it, only this machine is served
    #[arg(long, value_name = "FILE")]
    tokens: Option<PathBuf>,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    budget: BudgetFlags,
}

impl Serve {
    pub async fn run(self, common: &Common) -> Result<()> {
        let stop = stop_on_signal()?;
        let tokens = self.tokens.map(TokenFile::at);
        if tokens.as_ref().map(TokenFile::read).transpose()?.is_some_and(|tokens| tokens.is_empty()) {
            stderr::line("The tokens file is empty, so nobody is admitted; add one with `prlake token add`.");
        }
        let service = self.limits.start_service(common.open(None)?, common.repos(), tokens)?;
        let tls = self.tls_cert.as_deref().zip(self.tls_key.as_deref());
        let server = Server::new(service, tls, self.max_connections, stop)?;
        let (web, address) = server.bind(&self.listen).await?;
        let postgres = postgres(&server, self.pg_listen.as_deref()).await?;
        stderr::line(&format!(
            "Serving HTTP on {}://{address}",
            if tls.is_some() { "https" } else { "http" }
        ));
        tokio::join!(http::serve(&server, web, &self.allow_host, self.budget.into()), postgres);
        server.drain().await;
        Ok(())
    }
}

/// Opens the Postgres port, if one is wanted, and returns the future that serves it.
#[cfg(feature = "postgres")]
async fn postgres(server: &Server, wanted: Option<&str>) -> Result<impl Future<Output = ()>> {
    let port = if let Some(wanted) = wanted { Some(server.bind(wanted).await?) } else { None };
    Ok(async move {
        if let Some((listener, address)) = port {
            stderr::line(&format!("Serving Postgres on {address}"));
            prlake_postgres::serve(server, listener).await;
        }
    })
}

#[cfg(not(feature = "postgres"))]
async fn postgres(_: &Server, wanted: Option<&str>) -> Result<impl Future<Output = ()>> {
    wanted.map_or(Ok(async {}), |_| Err(crate::common::missing_feature("postgres")))
}
