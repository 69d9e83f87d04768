//! Edits the rows of a small table.

use std::collections::BTreeMap;

use prlake_lake::lake::{Partition, Writer};
use prlake_lake::tables::Row;

use crate::Result;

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
