//! The Postgres protocol, on the messages of pgwire and the catalogs of datafusion-postgres. Their own
//! server is not used: it has one session for everyone, and no bound on a message or a portal.

mod catalog;
mod command;
mod compatible;
mod connection;
mod decode;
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
