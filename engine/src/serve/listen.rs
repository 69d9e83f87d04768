//! Binds the ports, and hands each connection to its protocol until the server is stopped.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::value_parser;
use datafusion_postgres::pgwire::tokio::TlsAcceptor;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::{TcpListener, TcpStream, lookup_host};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::mcp::Budget;
use super::{Service, http, pg};
use crate::cli::tell;
use crate::{Error, Result};

/// How long a client may take to say who it is.
pub(super) const GREETING_TIME: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub(crate) struct Listeners {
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
}

/// What a connection needs to know of its server.
#[derive(Clone)]
pub(super) struct Port {
    pub service: Arc<Service>,
    pub tls: Option<TlsAcceptor>,
    pub stopping: CancellationToken,
}

impl Listeners {
    /// Returns when `stopping` is cancelled and the running questions are answered.
    pub async fn serve(
        self,
        service: Arc<Service>,
        budget: Budget,
        stopping: CancellationToken,
    ) -> Result<()> {
        let tls = self.tls_cert.as_deref().zip(self.tls_key.as_deref()).map(tls_acceptor).transpose()?;
        let (web, web_address) = bind(&self.listen, &service).await?;
        let postgres = match &self.pg_listen {
            Some(address) => Some(bind(address, &service).await?),
            None => None,
        };
        let scheme = if tls.is_some() { "https" } else { "http" };
        let (port, tasks) = (Port { service, tls, stopping }, TaskTracker::new());
        let router = http::router(&port.service, &self.allow_host, budget);
        tell(&format!("Serving HTTP on {scheme}://{web_address}"));
        let web = self.accept(web, &port, &tasks, |socket, port, is_full| {
            http::converse(socket, port, if is_full { http::refusing_router() } else { router.clone() })
        });
        let postgres = async {
            let Some((listener, address)) = postgres else { return };
            tell(&format!("Serving Postgres on {address}"));
            let cancels = Arc::default();
            let converse = |socket, port, is_full| pg::converse(socket, port, Arc::clone(&cancels), is_full);
            self.accept(listener, &port, &tasks, converse).await;
        };
        tokio::join!(web, postgres);
        tasks.close();
        // A client that does not read its reply cannot keep the server alive.
        tokio::time::timeout(port.service.limits.time() + Duration::from_secs(1), tasks.wait()).await.ok();
        Ok(())
    }

    /// A connection beyond the limit is told so, unless as many again are being told.
    async fn accept<F: Future<Output = ()> + Send + 'static>(
        &self,
        listener: TcpListener,
        port: &Port,
        tasks: &TaskTracker,
        converse: impl Fn(TcpStream, Port, bool) -> F,
    ) {
        let [served, refused] = [(); 2].map(|()| Arc::new(Semaphore::new(self.max_connections.into())));
        while let Some(accepted) = port.stopping.run_until_cancelled(listener.accept()).await {
            let Ok((socket, _)) = accepted else {
                // The process may be out of file descriptors for a while.
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            let place = served.clone().try_acquire_owned();
            let is_full = place.is_err();
            if let Ok(place) = place.or_else(|_| refused.clone().try_acquire_owned()) {
                socket.set_nodelay(true).ok();
                let conversation = converse(socket, port.clone(), is_full);
                tasks.spawn(async move {
                    conversation.await;
                    drop(place);
                });
            }
        }
    }
}

async fn bind(wanted: &str, service: &Service) -> Result<(TcpListener, SocketAddr)> {
    let addresses = lookup_host(wanted).await.map_err(|_| {
        Error::Argument(format!("{wanted:?} is not an address to listen on; write it as in 127.0.0.1:7878"))
    })?;
    let addresses: Vec<SocketAddr> = addresses.collect();
    if !service.has_tokens() && addresses.iter().any(|address| !address.ip().is_loopback()) {
        return Err(Error::Argument(format!(
            "without tokens the server binds only to loopback, and {wanted} is not; give --tokens, or use 127.0.0.1"
        )));
    }
    let failed = Error::io(format!("listen on {wanted}"));
    let listener = TcpListener::bind(&addresses[..]).await.map_err(&failed)?;
    let address = listener.local_addr().map_err(failed)?;
    Ok((listener, address))
}

fn tls_acceptor((certificate, key): (&Path, &Path)) -> Result<TlsAcceptor> {
    let wrong = |file: &Path, cause: &dyn std::fmt::Display| Error::Settings {
        origin: file.display().to_string(),
        cause: format!("{cause}; give a certificate in --tls-cert and its key in --tls-key, both in PEM"),
    };
    let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect);
    let chain = chain.map_err(|cause| wrong(certificate, &cause))?;
    let secret = PrivateKeyDer::from_pem_file(key).map_err(|cause| wrong(key, &cause))?;
    #[expect(deprecated, reason = "pgwire uses ring, and a second provider is a long C build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, secret));
    Ok(Arc::new(config.map_err(|cause| wrong(certificate, &cause))?).into())
}
