//! What each route does.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Response};
use prlake_answer::wording;
use prlake_core::{Repos, SqlSession};
use prlake_dashboard as dashboard;
use prlake_ops::{self as ops, Entry};
use prlake_records::names::suggestion;
use serde_json::{Value, json};

use super::body::object;
use super::reply;
use crate::mcp::{Budget, Tools, Toolset};
use crate::sql::PlainDialect;
use crate::{Caller, Code, Served, Service};

/// An op's name in its route and in OpenAPI.
pub(super) fn operation(op: &Entry) -> String {
    format!("{}.{}", op.family, op.name)
}

fn parameters<'a>(uri: &'a Uri, name: &'a str) -> impl Iterator<Item = String> + 'a {
    let pairs = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    pairs.filter(move |(key, _)| key == name).map(|(_, value)| value.into_owned())
}

pub(super) async fn op(caller: Caller, request: Request) -> Served<Response> {
    let wanted = request.uri().path().trim_start_matches("/v1/").replace('-', "_");
    let Some(op) = ops::all().iter().find(|op| operation(op) == wanted) else {
        let known: Vec<String> = ops::all().iter().map(operation).collect();
        let hint = suggestion(&wanted, known.iter().map(String::as_str));
        return Err(Code::NotFound.because(format!("there is no op {wanted:?}; {hint}")));
    };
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

/// Each panel is a question of its own, so that a slow one does not lose the page.
pub(super) async fn dashboard(caller: Caller, uri: Uri) -> Served<Json<Value>> {
    let wanted = parameters(&uri, "repo").find(|name| !name.is_empty());
    let wanted = wanted.map_or(caller.service.repos.clone(), Repos::Named);
    let (number, names) = caller.engine.runner().number_and_names().await?;
    let repos: Vec<&str> = names.iter().map(String::as_str).collect();
    let repo = match wanted {
        Repos::Named(_) => Some(caller.engine.name_of(&wanted).await?),
        _ => names.first().cloned(),
    };
    let ask = async |wanted: dashboard::Panel| match caller
        .run("dashboard", |caller| panel(caller, Repos::Named(wanted.repo), wanted.sql))
        .await
    {
        Err(fault) if fault.code == Code::Busy => Err(fault),
        rows => Ok(rows.map_err(|fault| fault.message)),
    };
    dashboard::data(repo.as_deref(), &repos, number, wording::all(), ask).await.map(Json)
}

async fn panel(caller: Caller, repos: Repos, sql: String) -> Served<Value> {
    let session = caller.session(repos, &PlainDialect).await?;
    let statement = SqlSession::parse(&sql)?.pop().ok_or(Code::Internal.because("the panel has no query"))?;
    // No limit on rows, since the user cannot narrow a panel's query.
    Ok(session.answer(statement, caller.service.limits.with_any_rows()).await?.envelope()?)
}

pub(super) async fn page() -> impl IntoResponse {
    let policy = format!("{}; frame-ancestors 'none'", *dashboard::POLICY);
    ([(header::CONTENT_SECURITY_POLICY, policy)], Html(dashboard::page(&Value::Null)))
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
