//! The [`Engine`]: a lake and its settings, with a method for each thing that can be done to them.
//!
//! | Module | Its methods |
//! |---|---|
//! | `engine`, `repos`, `namespaces` | open a lake, and find the repositories that a question is about |
//! | `run` | run an op |
//! | `query` | run SQL that users write |
//! | `ingest`, `github`, `embed` | read sources into the lake |
//! | `ledger` | keep the verdicts up to date with each write |
//! | `trackers`, `decisions`, `write` | keep people's records |
//! | `status`, `repair` | check and repair the lake |

mod advisories;
mod decisions;
#[cfg(feature = "embeddings")]
mod embed;
mod engine;
mod github;
mod ingest;
mod ledger;
mod metrics;
mod namespaces;
pub mod passes;
pub mod query;
mod repair;
mod repos;
mod run;
mod status;
mod trackers;
mod write;

#[cfg(feature = "embeddings")]
pub use embed::{EmbedOptions, EmbedSummary};
pub use engine::Engine;
pub use github::SyncOptions;
pub use query::{Rows, SqlSession, Statement};
pub use repair::{RepairOptions, Repaired};
pub use repos::Repos;
pub use run::Explanation;
