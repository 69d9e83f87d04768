//! Runs questions on a Ballista cluster.
//!
//! A query is planned by the client, and the scheduler splits it into tasks that executors share. A script
//! is dozens of small queries on one repository, so it is sent whole, as one task for each repository.

mod ancestry;
mod client;
mod job;
mod lakes;
mod node;

pub use client::Cluster;
pub use lakes::Lakes;
pub use node::{Executor, Scheduler};
