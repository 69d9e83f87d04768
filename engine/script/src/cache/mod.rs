//! What a server keeps from one question to the next.

mod run;
mod server;

pub(crate) use run::RunCache;
pub(crate) use server::ServerCaches;
