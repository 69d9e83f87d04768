//! Where requests go.

use prlake_lake::forge::{host_and_port, main_host, without_secrets};
use prlake_lake::{Error, Result};
use url::{Host, Url};

/// The one server that a sync talks to.
#[derive(Debug)]
pub(super) struct Api {
    /// The host whose token it takes.
    pub host: String,
    base: Url,
}

impl Api {
    /// Plain HTTP would show the token to the network, so it is for this machine only.
    pub fn at(address: &str) -> Result<Self> {
        let is_safe = |url: &Url| {
            let is_loopback = match url.host() {
                Some(Host::Ipv4(address)) => address.is_loopback(),
                Some(Host::Ipv6(address)) => address.is_loopback(),
                name => name == Some(Host::Domain("localhost")),
            };
            let is_bare = url.username().is_empty() && url.password().is_none() && url.query().is_none();
            is_bare && (url.scheme() == "https" || (url.scheme() == "http" && is_loopback))
        };
        let base = Url::parse(address).ok().filter(is_safe);
        base.and_then(|base| Some(Self { host: main_host(&host_and_port(&base)?), base }))
            .ok_or_else(|| Error::BadApiUrl(without_secrets(address)))
    }

    fn at_path(&self, root: &str, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{root}/{path}"));
        url
    }

    pub fn rest(&self, path: &str, query: &str) -> Url {
        let mut url = self.at_path(self.base.path().trim_end_matches('/'), path);
        url.set_query(Some(query).filter(|query| !query.is_empty()));
        url
    }

    /// An Enterprise server has REST at `/api/v3`, and GraphQL at `/api/graphql`.
    pub fn graphql(&self) -> Url {
        self.at_path(self.base.path().trim_end_matches('/').trim_end_matches("/v3"), "graphql")
    }

    pub fn serves(&self, url: &Url) -> bool {
        url.origin() == self.base.origin()
    }
}
