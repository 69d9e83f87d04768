//! The served surfaces: HTTP, MCP and the Postgres protocol.
//!
//! Each turns a token into a [`Caller`], whose engine holds only what the token is granted, and asks
//! that within the [`Limits`]. No surface names an op: routes, tools and schemas come from the registry.

mod arguments;
mod caller;
mod fault;
mod http;
mod limits;
mod listen;
pub(crate) mod mcp;
mod metrics;
mod pg;
mod service;
mod sql;
mod tokens;

use caller::Caller;
use fault::{Code, Fault, Served};
pub(crate) use limits::Limits;
pub(crate) use listen::Listeners;
pub(crate) use service::Service;
pub(crate) use tokens::TokenFile;
