//! What a server keeps from one question to the next.

mod run;
mod server;
mod versions;

pub(crate) use run::RunCache;
pub(crate) use server::ServerCaches;
pub(crate) use versions::TableVersions;
