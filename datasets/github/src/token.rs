//! Finds the token of a host, and keeps it from being printed.

use std::collections::BTreeMap;
use std::fmt;
use std::process::{Command, Stdio};

use http::HeaderValue;
use prlake_lake::Error;
use prlake_lake::forge::{PUBLIC_HOST, is_tenant, main_host};
use tracing::debug;

/// In the order in which `gh` reads them.
const PUBLIC_VARIABLES: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_VARIABLES: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

/// A secret. It can be compared, but not shown or serialized.
#[derive(Clone, PartialEq, Eq)]
pub struct Token(String);

/// Where a sync gets its token.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Auth {
    /// From [`find_token`], with this process's variables and the API's host.
    Lookup,
    /// This one.
    Token(Token),
    /// None is sent.
    Anonymous,
}

impl Token {
    /// Takes `secret` without the space around it.
    pub fn new(secret: &str) -> Self {
        Self(secret.trim().to_owned())
    }

    pub(super) fn secret(&self) -> &str {
        &self.0
    }

    /// `None` if it has characters that cannot be sent.
    pub(super) fn header(&self) -> Option<HeaderValue> {
        let mut header = HeaderValue::try_from(format!("Bearer {}", self.0)).ok()?;
        header.set_sensitive(true);
        Some(header)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(hidden)")
    }
}

impl Auth {
    /// `is_named` says that the user gave the host, which then counts as `GH_HOST`.
    pub(super) fn token(self, host: &str, is_named: bool) -> Option<Token> {
        match self {
            Self::Lookup => {
                let variables = std::env::vars_os()
                    .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
                let named = is_named.then(|| ("GH_HOST".to_owned(), host.to_owned()));
                find_token(host, &named.into_iter().chain(variables).collect())
            }
            Self::Token(token) => Some(token).filter(|token| !token.0.is_empty()),
            Self::Anonymous => None,
        }
    }
}

pub(super) fn bad_token(host: &str) -> Error {
    Error::BadToken { host: host.to_owned(), variable: variables_for(host)[0] }
}

fn variables_for(host: &str) -> [&'static str; 2] {
    if host == PUBLIC_HOST || is_tenant(host) { PUBLIC_VARIABLES } else { ENTERPRISE_VARIABLES }
}

/// The token for `host`: from `variables`, else from the `gh` program on their `PATH`. This blocks.
///
/// `GH_TOKEN` and `GITHUB_TOKEN` serve github.com, and a subdomain of ghe.com that `GH_HOST` names.
/// `GH_ENTERPRISE_TOKEN` and `GITHUB_ENTERPRISE_TOKEN` serve any other host that `GH_HOST` names.
/// A clone's remote alone does not show that a host is the token's.
pub fn find_token(host: &str, variables: &BTreeMap<String, String>) -> Option<Token> {
    let host = main_host(host);
    let value = |name: &str| variables.get(name).filter(|value| !value.trim().is_empty());
    let is_for_host = match value("GH_HOST") {
        Some(chosen) => host == PUBLIC_HOST || host == main_host(chosen),
        None => host == PUBLIC_HOST,
    };
    let given = variables_for(&host).into_iter().find_map(value).filter(|_| is_for_host);
    given.map(|secret| Token::new(secret)).or_else(|| stored_by_gh(&host, variables))
}

/// `gh` is not shown the token variables, because it would hand one back for more hosts than these.
fn stored_by_gh(host: &str, variables: &BTreeMap<String, String>) -> Option<Token> {
    variables.keys().find(|name| name.eq_ignore_ascii_case("PATH"))?;
    let mut gh = Command::new("gh");
    gh.args(["auth", "token", "--hostname", host]).stdin(Stdio::null()).env_clear().envs(variables);
    for name in PUBLIC_VARIABLES.into_iter().chain(ENTERPRISE_VARIABLES) {
        gh.env_remove(name);
    }
    let output = gh.output().inspect_err(|error| debug!(%error, "could not run `gh` to ask for a token"));
    let done = output.ok().filter(|done| done.status.success())?;
    Some(Token::new(&String::from_utf8(done.stdout).ok()?)).filter(|token| !token.0.is_empty())
}
