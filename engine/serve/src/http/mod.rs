//! The HTTP server: its router, and the handling of each connection.

mod body;
mod dashboard;
mod guard;
mod log;
mod openapi;
mod reply;
mod routes;

use std::sync::Arc;

use axum::routing::{any, get, post};
use axum::{Json, Router, middleware};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use crate::mcp::Budget;
use crate::server::{HANDSHAKE_TIMEOUT, Server};
use crate::{Code, Service};

/// Serves HTTP, MCP and the dashboard until the server is stopped. Beside loopback, it answers for `allowed_hosts`.
pub async fn serve(server: &Server, listener: TcpListener, allowed_hosts: &[String], budget: Budget) {
    let [router, refusing] = [router(&server.service, allowed_hosts, budget), refusing_router()]
        .map(|router| router.layer(middleware::from_fn(log::each_request)));
    let handle = |socket, server, is_full| {
        handle_connection(socket, server, if is_full { refusing.clone() } else { router.clone() })
    };
    server.accept(listener, handle).await;
}

fn router(service: &Arc<Service>, allowed_hosts: &[String], budget: Budget) -> Router {
    let hosts = Arc::new(guard::Hosts::new(allowed_hosts, service.has_tokens()));
    Router::new()
        .route("/", get(dashboard::page))
        .route("/healthz", get(routes::health))
        .route("/openapi.json", get(async || Json(openapi::document())))
        .route("/metrics", get(routes::metrics))
        .route("/mcp", any(async move |caller, request| routes::mcp(caller, budget, request).await))
        .route("/v1/sql", post(routes::sql))
        .route("/v1/dashboard", get(dashboard::backports))
        .route("/v1/dashboard/pulls", get(dashboard::pulls))
        .route("/v1/{operation}", post(routes::op))
        .fallback(async || Code::NotFound.because("there is no such route; /openapi.json lists them"))
        .method_not_allowed_fallback(routes::wrong_method)
        .layer(middleware::from_fn_with_state(hosts, guard::check))
        .layer(middleware::from_fn_with_state(service.limits, body::read_first))
        .with_state(service.clone())
}

fn refusing_router() -> Router {
    let busy = Code::Busy.because("the server has as many connections as --max-connections; ask again");
    Router::new().fallback(async move || ([("connection", "close")], busy))
}

async fn handle_connection(socket: TcpStream, server: Server, router: Router) {
    let Some(tls) = &server.tls else { return exchange(socket, &server, router).await };
    if let Ok(Ok(secure)) = timeout(HANDSHAKE_TIMEOUT, tls.accept(socket)).await {
        exchange(secure, &server, router).await;
    }
}

/// When a client leaves, hyper drops its request's future, which cancels its question.
async fn exchange(
    socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    server: &Server,
    router: Router,
) {
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HANDSHAKE_TIMEOUT);
    let connection = builder.serve_connection(TokioIo::new(socket), TowerToHyperService::new(router));
    let mut connection = std::pin::pin!(connection);
    if server.stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        connection.await.ok();
    }
}
