//! Logs each request.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;

use crate::request_log::RequestLog;

/// An extension of the request, which is filled in when its token is admitted.
#[derive(Clone, Default)]
pub(super) struct TokenName(pub Arc<OnceLock<String>>);

pub(super) async fn each_request(mut request: Request, next: Next) -> Response {
    let line = format!("{} {}", request.method(), request.uri().path());
    let (log, token_name) = (RequestLog::new("http", &line, Instant::now()), TokenName::default());
    request.extensions_mut().insert(token_name.clone());
    let response = next.run(request).await;
    log.end(token_name.0.get().map(String::as_str), response.status().as_str());
    response
}
