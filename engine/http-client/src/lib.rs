//! Makes the client for requests to a model hub, a reranker or a scheduler.

use prlake_error::{Error, Result};

/// Builds a client with these options, TLS and prlake's user agent.
pub fn client(options: reqwest::ClientBuilder) -> Result<reqwest::Client> {
    #[expect(deprecated, reason = "a second provider is a long C build")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let client = options.user_agent(concat!("prlake/", env!("CARGO_PKG_VERSION"))).build();
    client.map_err(|cause| Error::io("set up HTTPS")(std::io::Error::other(cause)))
}
