//! The records that people keep, and the files in which they save them.
//!
//! No ingest could make these again, unlike the rows that come from git.
//!
//! - A **tracker** is a file of issues, pull requests or CI runs that is linked to a repository.
//! - A **decision** is a design decision or a constraint, attached to files and symbols.
//! - A **sheet** is the records of one file, whatever its format.

pub mod dates;
pub mod decisions;
mod error;
mod import;
pub mod names;
pub mod text;
pub mod trackers;

use std::collections::BTreeMap;

use prlake_lake::lake::{Partition, Writer};
use prlake_lake::tables::Row;

pub use error::{Error, Result};

/// Lets `edit` change the rows of a table that is partitioned by repository alone.
pub fn edit_rows<R: Row + Sync, T>(
    writer: &mut Writer,
    edit: impl FnOnce(&mut Vec<R>) -> Result<T>,
) -> Result<T> {
    let mut rows = writer.rows()?;
    let done = edit(&mut rows)?;
    writer.replace(&BTreeMap::from([(Partition::default(), rows)]))?;
    Ok(done)
}
