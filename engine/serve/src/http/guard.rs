//! Who may ask: the token, and the host that a browser thinks it is talking to.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::log::TokenName;
use crate::{Caller, Code, Fault, Served, Service};

impl FromRequestParts<Arc<Service>> for Caller {
    type Rejection = Fault;

    async fn from_request_parts(request: &mut Parts, service: &Arc<Service>) -> Served<Self> {
        // It is taken out, so that no library further on can log it.
        let header = request.headers.remove(header::AUTHORIZATION);
        let credentials = header.as_ref().and_then(|value| value.to_str().ok());
        let bearer = credentials.and_then(|text| text.split_once(' '));
        let token = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let caller = Self::admit(service, "http", token.map(|(_, token)| token.trim()))?;
        if let Some((slot, name)) = request.extensions.get::<TokenName>().zip(caller.token_name.clone()) {
            slot.0.set(name).ok();
        }
        Ok(caller)
    }
}

/// Protects a server that has no tokens from web pages, which can reach a loopback port. Checking Origin
/// stops cross-site requests, and checking Host stops DNS rebinding.
pub(super) struct Hosts {
    allowed: Vec<String>,
    is_checked: bool,
}

/// The name in `name`, `name:port` or `scheme://name:port`.
fn host_of(text: &str) -> Option<String> {
    let authority = text.split_once("://").map_or(text, |(_, rest)| rest).trim_end_matches('/');
    let authority: Authority = authority.parse().ok().filter(|_| !authority.contains('@'))?;
    Some(authority.host().trim_matches(['[', ']']).to_lowercase())
}

impl Hosts {
    pub fn new(allowed: &[String], has_tokens: bool) -> Self {
        let is_checked = !has_tokens || !allowed.is_empty();
        Self { allowed: allowed.iter().filter_map(|name| host_of(name)).collect(), is_checked }
    }

    fn admit(&self, headers: &HeaderMap, path: &str) -> Served<()> {
        // MCP demands that Origin is always checked.
        if !self.is_checked && !path.starts_with("/mcp") {
            return Ok(());
        }
        let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let is_allowed = |text| host_of(text).is_some_and(|name| self.allowed.contains(&name));
        let host = text(header::HOST).unwrap_or_default();
        let is_loopback = host_of(host).is_some_and(|name| {
            name == "localhost" || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
        });
        if self.is_checked && !is_loopback && !is_allowed(host) {
            return Err(
                Code::Forbidden.because("the server does not answer for this Host; add it with --allow-host")
            );
        }
        let is_same_origin =
            |origin: &str| origin.split_once("://").is_some_and(|(_, rest)| rest.eq_ignore_ascii_case(host));
        match text(header::ORIGIN) {
            Some(origin) if !is_same_origin(origin) && !is_allowed(origin) => Err(Code::Forbidden
                .because("the server does not answer pages of this Origin; add it with --allow-host")),
            _ => Ok(()),
        }
    }
}

pub(super) async fn check(State(hosts): State<Arc<Hosts>>, request: Request, next: Next) -> Response {
    let mut response = match hosts.admit(request.headers(), request.uri().path()) {
        Ok(()) => next.run(request).await,
        Err(fault) => fault.into_response(),
    };
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}
