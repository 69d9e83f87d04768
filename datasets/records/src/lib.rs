//! The records that people keep, and the files in which they save them.
//!
//! No ingest could make these again, unlike the rows that come from git.
//!
//! - A **tracker** is a file of issues, pull requests or CI runs that is linked to a repository.
//! - A **decision** is a design decision or a constraint, attached to files and symbols.
//! - A **sheet** is the records of one file, whatever its format.

pub mod dates;
pub mod decisions;
mod edit;
mod error;
mod import;
pub mod names;
pub mod text;
pub mod trackers;

pub use edit::edit_rows;
pub use error::{Error, Result};
