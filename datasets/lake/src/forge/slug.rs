//! The name of a repository on GitHub.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::{Error, Result};

/// The host of the public GitHub.
pub const PUBLIC_HOST: &str = "github.com";
const OTHER_FORGES: [&str; 4] = ["gitlab.com", "bitbucket.org", "codeberg.org", "git.sr.ht"];

/// A repository on GitHub or GitHub Enterprise. It parses from `owner/name`, `host/owner/name` or
/// a git URL, and shows as `host/owner/name`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Slug {
    /// The host of its pages, with the port if that is not the usual one.
    pub host: String,
    /// The user or organization.
    pub owner: String,
    /// Its own name.
    pub name: String,
}

/// A clone, as far as [`Slug::of_mirror`] needs to know it.
pub trait HasRemote {
    /// The URL of the project's remote. It may hold credentials.
    fn remote_url(&self) -> Option<String>;
}

impl<T: Deref<Target: HasRemote>> HasRemote for T {
    fn remote_url(&self) -> Option<String> {
        (**self).remote_url()
    }
}

/// Whether `host` is a tenant of GitHub Enterprise Cloud with a domain of its own.
pub fn is_tenant(host: &str) -> bool {
    host.ends_with(".ghe.com")
}

/// The host that a token is issued for, given that of a page, an API or an SSH server.
pub fn main_host(host: &str) -> String {
    let host = host.to_lowercase();
    match host.split_once('.') {
        Some(("api" | "www" | "ssh", rest)) if rest == PUBLIC_HOST || is_tenant(rest) => rest.to_owned(),
        _ => host,
    }
}

/// A URL's host, with its port if it is an unusual one for HTTP.
pub fn host_and_port(url: &Url) -> Option<String> {
    let port = url.port().filter(|_| url.scheme().starts_with("http")).map(|port| format!(":{port}"));
    Some(format!("{}{}", url.host_str()?, port.unwrap_or_default()))
}

/// A URL without its login and query, which is safe to show.
pub fn without_secrets(text: &str) -> String {
    text.rsplit('@').next().and_then(|rest| rest.split('?').next()).unwrap_or_default().to_owned()
}

impl Slug {
    /// The repository that a clone's remote names, unless that is a path or on another known forge.
    pub fn of_mirror(mirror: &impl HasRemote) -> Option<Self> {
        Self::of_url(&mirror.remote_url()?)
    }

    /// The usual address of its host's REST API.
    pub fn api_url(&self) -> String {
        if self.host == PUBLIC_HOST || is_tenant(&self.host) {
            format!("https://api.{}", self.host)
        } else {
            format!("https://{}/api/v3", self.host)
        }
    }

    fn of_url(text: &str) -> Option<Self> {
        let url = match text.split_once(':')? {
            (_, rest) if rest.starts_with("//") => Url::parse(text),
            (host, path) if host.len() > 1 && !host.contains('/') => {
                Url::parse(&format!("ssh://{host}/{path}"))
            }
            _ => return None,
        };
        let url = url.ok().filter(|url| url.scheme() != "file")?;
        Self::on_host(&host_and_port(&url)?, url.path())
    }

    /// The parts go into URLs as they are, so they may have only the characters that GitHub allows.
    #[doc(hidden)]
    pub fn on_host(host: &str, path: &str) -> Option<Self> {
        let (owner, name) = path.trim_matches('/').split_once('/')?;
        let (host, name) = (main_host(host), name.strip_suffix(".git").unwrap_or(name));
        let is_made_of = |part: &str, marks: &str| {
            part.contains(|c| c != '.')
                && part.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
        };
        let is_valid = is_made_of(&host, "-_.:[]") && is_made_of(owner, "-_") && is_made_of(name, "-_.");
        (is_valid && !OTHER_FORGES.contains(&host.as_str())).then(|| Self {
            host,
            owner: owner.to_owned(),
            name: name.to_owned(),
        })
    }
}

impl FromStr for Slug {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let with_host = || {
            let (host, path) = text.split_once('/').filter(|_| !text.contains("//"))?;
            Self::on_host(host, path)
        };
        let slug = Self::on_host(PUBLIC_HOST, text).or_else(|| Self::of_url(text)).or_else(with_host);
        slug.ok_or_else(|| Error::BadSlug(without_secrets(text)))
    }
}

impl fmt::Display for Slug {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.host, self.owner, self.name)
    }
}
