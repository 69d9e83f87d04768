//! Binds the ports, and hands each connection to its protocol until the server is stopped.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use prlake_error::{Error, Result};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::{TcpListener, TcpStream, lookup_host};
use tokio::sync::Semaphore;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::service::Service;

/// How long a client may take to negotiate TLS, and to send its headers or log in.
pub const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// What the protocols of one process share.
#[derive(Clone)]
pub struct Server {
    /// Answers the questions.
    pub service: Arc<Service>,
    /// Set if every connection must use TLS.
    pub tls: Option<TlsAcceptor>,
    /// Is cancelled when the server should stop.
    pub stopping: CancellationToken,
    max_connections: u16,
    connections: TaskTracker,
}

impl Server {
    /// `tls` is the PEM files of a chain of certificates and of its key. `max_connections` holds for each port.
    pub fn new(
        service: Arc<Service>,
        tls: Option<(&Path, &Path)>,
        max_connections: u16,
        stopping: CancellationToken,
    ) -> Result<Self> {
        let tls = tls.map(tls_acceptor).transpose()?;
        Ok(Self { service, tls, stopping, max_connections, connections: TaskTracker::new() })
    }

    /// Opens a port. Without tokens it must be on loopback.
    pub async fn bind(&self, wanted: &str) -> Result<(TcpListener, SocketAddr)> {
        let addresses = lookup_host(wanted).await.map_err(|_| {
            Error::Argument(format!(
                "{wanted:?} is not an address to listen on; write it as in 127.0.0.1:7878"
            ))
        })?;
        let addresses: Vec<SocketAddr> = addresses.collect();
        if !self.service.has_tokens() && addresses.iter().any(|address| !address.ip().is_loopback()) {
            return Err(Error::Argument(format!(
                "without tokens the server binds only to loopback, and {wanted} is not; give --tokens, or use 127.0.0.1"
            )));
        }
        let failed = Error::io(format!("listen on {wanted}"));
        let listener = TcpListener::bind(&addresses[..]).await.map_err(&failed)?;
        let address = listener.local_addr().map_err(failed)?;
        Ok((listener, address))
    }

    /// Waits for the open connections, once every [`Server::accept`] has returned.
    pub async fn drain(&self) {
        self.connections.close();
        // A client that does not read its reply cannot keep the server alive.
        tokio::time::timeout(self.service.limits.time() + Duration::from_secs(1), self.connections.wait())
            .await
            .ok();
    }

    /// Hands each connection to `handle` until the server is stopped. Its last argument is true if the
    /// connection exceeds the limit and must be refused. Beyond twice the limit, connections are closed with
    /// no reply.
    pub async fn accept<F: Future<Output = ()> + Send + 'static>(
        &self,
        listener: TcpListener,
        handle: impl Fn(TcpStream, Self, bool) -> F,
    ) {
        let [served, refused] = [(); 2].map(|()| Arc::new(Semaphore::new(self.max_connections.into())));
        while let Some(accepted) = self.stopping.run_until_cancelled(listener.accept()).await {
            let Ok((socket, _)) = accepted else {
                // The process may be out of file descriptors for a while.
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            let permit = served.clone().try_acquire_owned();
            let is_full = permit.is_err();
            if let Ok(permit) = permit.or_else(|_| refused.clone().try_acquire_owned()) {
                socket.set_nodelay(true).ok();
                let connection = handle(socket, self.clone(), is_full);
                self.connections.spawn(async move {
                    connection.await;
                    drop(permit);
                });
            }
        }
    }
}

fn tls_acceptor((certificate, key): (&Path, &Path)) -> Result<TlsAcceptor> {
    let invalid = |file: &Path, cause: &dyn std::fmt::Display| Error::Settings {
        origin: file.display().to_string(),
        cause: format!("{cause}; give a certificate in --tls-cert and its key in --tls-key, both in PEM"),
    };
    let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect);
    let chain = chain.map_err(|cause| invalid(certificate, &cause))?;
    let secret = PrivateKeyDer::from_pem_file(key).map_err(|cause| invalid(key, &cause))?;
    #[expect(deprecated, reason = "the GitHub client uses ring, and a second provider is a long C build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, secret));
    Ok(Arc::new(config.map_err(|cause| invalid(certificate, &cause))?).into())
}
