//! The tables of a prlake lake, its layout, and the git source that fills it.
//!
//! - A **change** is one first-parent commit of a branch, with all that it merged.
//! - The **trunk** is the default branch. A **release branch** receives backports from it.
//! - The **mirror** is the local git repository that was ingested.
//! - A **snapshot** lists every file of the lake. Writing one commits every table at once.

mod code;
mod error;
pub mod git;
pub mod github;
mod history;
pub mod ingest;
pub mod lake;
#[doc(hidden)]
pub mod parsers;
pub mod tables;

pub use error::{Error, Result};
