//! What each route does.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::body::object;
use super::reply;
use crate::mcp::{Budget, Tools, Toolset};
use crate::{Caller, Code, Served, Service, find_op};

pub(super) fn parameters<'a>(uri: &'a Uri, name: &'a str) -> impl Iterator<Item = String> + 'a {
    let pairs = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    pairs.filter(move |(key, _)| key == name).map(|(_, value)| value.into_owned())
}

pub(super) async fn op(caller: Caller, request: Request) -> Served<Response> {
    let op = find_op(request.uri().path().trim_start_matches("/v1/"))?;
    let write = reply::writer(request.headers());
    let arguments = object(request.into_body(), caller.service.limits).await?;
    caller.run(op.name, async move |caller| write(caller.op(op, arguments).await?)).await
}

pub(super) async fn sql(caller: Caller, request: Request) -> Served<Response> {
    let write = reply::writer(request.headers());
    let query = object(request.into_body(), caller.service.limits).await?;
    caller.run("sql", async move |caller| write(caller.sql(query).await?)).await
}

pub(super) async fn mcp(caller: Caller, budget: Budget, request: Request) -> Served<Response> {
    let toolset = |name: String| {
        Toolset::named(&name).ok_or_else(|| {
            Code::BadRequest.because(format!("there is no toolset {name:?}; choose from coding, tracker"))
        })
    };
    let toolsets = parameters(request.uri(), "toolset").map(toolset).collect::<Served<_>>()?;
    let tools = Tools { caller: Caller { surface: "mcp", ..caller }, toolsets, budget };
    Ok(tools.serve_request(request).await)
}

pub(super) async fn health(State(service): State<Arc<Service>>) -> Served<Json<Value>> {
    service.snapshot_number().await?;
    Ok(Json(json!({"status": "ok"})))
}

pub(super) async fn metrics(caller: Caller) -> impl IntoResponse {
    let kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    ([(header::CONTENT_TYPE, kind)], caller.service.metrics().await)
}

pub(super) async fn wrong_method(method: Method) -> impl IntoResponse {
    let message = format!("this route does not take {method}; /openapi.json says what it takes");
    (StatusCode::METHOD_NOT_ALLOWED, Code::BadRequest.because(message))
}
