//! The records that people keep, and the files in which they save them.
//!
//! Unlike the rows that come from git, these cannot be rebuilt by an ingest.
//!
//! - A **tracker** is a file of issues, pull requests or CI runs that is linked to a repository.
//! - A **decision** is a design decision or a constraint, attached to files and symbols.
//! - An **advisory** is a published vulnerability, with the commits that fix it.
//! - A **record file** is a table of such records, in any of the formats that `import` reads.

pub mod advisories;
pub mod dates;
pub mod decisions;
mod edit;
mod error;
mod import;
pub mod names;
pub mod teams;
pub mod text;
pub mod trackers;

pub use edit::edit_rows;
pub use error::{Error, Result};
