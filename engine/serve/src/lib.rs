//! Serves the ops and SQL over HTTP and MCP, and gives other protocols what they need to do the same.
//!
//! - A **surface** is one protocol. None names an op: routes, tools and schemas come from the registry.
//! - A [`Caller`] is someone whose token was admitted. Their engine holds only what the token is granted.
//! - The [`Service`] runs callers' questions within the [`Limits`].
//! - A [`Fault`] is why a caller gets no answer, in the terms of each protocol.

mod abandoned;
mod caller;
mod fault;
mod flags;
pub mod http;
mod limits;
pub mod mcp;
mod metrics;
mod operations;
mod request_log;
mod schemas;
mod server;
mod service;
pub mod sql;
mod tokens;
mod warm;

pub use caller::Caller;
pub use fault::{Code, Fault, Served};
pub use limits::Limits;
pub use operations::find_op;
pub use request_log::{REQUEST_LOG_TARGET, RequestLog};
pub use server::{HANDSHAKE_TIMEOUT, Server};
pub use service::{STACK_BYTES, Service};
pub use tokens::{Token, TokenFile};
