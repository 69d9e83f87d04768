//! The Postgres protocol.
//!
//! It uses the messages of pgwire and the catalogs of datafusion-postgres, but not their server, which has
//! one session for everyone and no limit on the size of a message or a portal.

mod catalog;
mod command;
mod compatible;
mod connection;
mod decode;
mod descriptions;
mod encode;
mod execute;
mod functions;
mod inspect;
mod outcome;
mod prepared;
mod settings;
mod startup;
mod wire;

pub use startup::serve;
