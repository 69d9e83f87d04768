//! Repository history as a lakehouse.
//!
//! An [`Engine`] ingests git repositories into a **lake** of Parquet files, and answers questions
//! about them. A ready-made question is an **op**: a SQL script and a struct of arguments. Any
//! other is asked in SQL, where each op is a table function.
//!
//! ```no_run
//! use prlake::{Engine, IngestOptions, Repos, ops::BackportGaps};
//!
//! # async fn report() -> prlake::Result<()> {
//! let engine = Engine::open("lake")?;
//! engine.ingest("pytest".as_ref(), IngestOptions::default(), ()).await?;
//! for row in engine.run(&BackportGaps::default(), Repos::Only).await?.rows()? {
//!     println!("{} on {}: {}", row["title"], row["branch"], row["verdict"]);
//! }
//! # Ok(())
//! # }
//! ```

mod answer;
mod cache;
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cluster")]
mod cluster;
mod dashboard;
mod date;
pub mod decisions;
pub mod demo;
mod engine;
mod error;
mod forge;
mod grant;
mod http;
mod import;
mod models;
pub mod ops;
pub mod output;
mod passes;
mod query;
mod records;
mod repos;
pub mod schema;
mod script;
mod serve;
mod session;
pub mod settings;
mod spill;
mod status;
pub mod trackers;
mod upkeep;

pub use answer::{Answer, Epistemic, Part, Row, Skipped};
pub use datafusion::{self, arrow};
pub use date::Date;
pub use engine::{Engine, Explanation};
pub use error::{Error, Result};
pub use forge::SyncOptions;
pub use grant::Grant;
#[cfg(feature = "embeddings")]
pub use models::{EmbedOptions, EmbedSummary};
pub use prlake_datasets as datasets;
pub use prlake_datasets::ingest::{Options as IngestOptions, Progress, Summary as IngestSummary};
pub use prlake_udfs as udfs;
pub use query::{Rows, SqlSession, Statement};
pub use repos::Repos;
pub use script::StagePlan;
pub use session::functions;
pub use upkeep::{RepairOptions, Repaired};
