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

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        name => name == Some(Host::Domain("localhost")),
    }
}

impl Api {
    /// Plain HTTP would show the token to the network, so it is for this machine only.
    pub fn at(address: &str) -> Result<Self> {
        let is_safe = |url: &Url| {
            let is_bare = url.username().is_empty() && url.password().is_none() && url.query().is_none();
            is_bare && (url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url)))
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

    /// A proxy can read plain HTTP, so that goes only through one on this machine.
    pub fn may_use_proxy(&self) -> bool {
        let mut proxies = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"]
            .into_iter()
            .filter_map(|name| std::env::var(name).ok());
        self.base.scheme() == "https"
            || proxies.all(|proxy| Url::parse(&proxy).is_ok_and(|url| is_loopback(&url)))
    }

    pub fn serves(&self, url: &Url) -> bool {
        url.origin() == self.base.origin()
    }
}
