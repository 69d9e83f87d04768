//! Reads a request's body within the limits.

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::header;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde_json::{Map, Value};

use crate::{Code, Limits, Served};

/// Reads the body before anything can refuse the request. Otherwise hyper closes the connection because of
/// the unread body, perhaps just as the client sends its next request.
pub(super) async fn read_first(State(limits): State<Limits>, request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    match bytes(body, limits).await {
        Ok(body) => next.run(Request::from_parts(head, body.into())).await,
        Err(fault) => ([(header::CONNECTION, "close")], fault).into_response(),
    }
}

async fn bytes(body: Body, limits: Limits) -> Served<Bytes> {
    let most = limits.body_bytes();
    let too_large = || {
        Code::TooLarge
            .because(format!("the request is larger than {} KiB (--max-body-kib); shorten it", most >> 10))
    };
    if body.size_hint().lower() > most as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(limits.time(), axum::body::to_bytes(body, most)).await {
        Ok(read) => read.map_err(|_| too_large()),
        Err(_) => {
            Err(Code::Timeout
                .because("the request's body did not arrive within --max-seconds; send it whole"))
        }
    }
}

/// A body's JSON object. No body is an empty one.
pub(super) async fn object(body: Body, limits: Limits) -> Served<Map<String, Value>> {
    let bytes = bytes(body, limits).await?;
    match bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii() {
        [] => Ok(Map::new()),
        text => serde_json::from_slice(text).map_err(|cause| {
            Code::BadRequest
                .because(format!("the body is not a JSON object: {cause}; /openapi.json has its keys"))
        }),
    }
}
