//! Replaces some rows of a table with rows that a query gave.

use std::collections::{BTreeMap, HashSet};

use arrow::array::{BooleanArray, RecordBatch, UInt32Array};
use arrow::compute::{
    SortColumn, concat_batches, filter_record_batch, lexsort_to_indices, take_record_batch,
};
use rayon::prelude::*;

use super::Writer;
use crate::Result;
use crate::lake::{DataFile, Partition, parquet_file};
use crate::tables::{Table, cell};

/// The columns that a file is sorted by.
const KEY_COLUMNS: usize = 2;

impl Writer {
    /// Leaves in a table the rows whose first column is among `kept`, and adds `added`. Their column `file`, if they have
    /// one, says which rows share a file. A file is written only if it differs.
    #[doc(hidden)]
    pub fn merge(&mut self, table: &Table, kept: &HashSet<String>, added: &[RecordBatch]) -> Result<()> {
        let names = self.state.files(table).iter().filter_map(|file| file.digest.clone());
        let mut files: BTreeMap<String, Vec<RecordBatch>> = names.map(|name| (name, Vec::new())).collect();
        for batch in added {
            let (stored, mut positions) =
                (parquet_file::conform(table, batch)?, BTreeMap::<String, Vec<u32>>::new());
            (0..batch.num_rows())
                .for_each(|row| positions.entry(cell(batch, "file", row)).or_default().push(row as u32));
            for (name, rows) in positions {
                files.entry(name).or_default().push(take_record_batch(&stored, &UInt32Array::from(rows))?);
            }
        }
        let files = files.into_par_iter().map(|(name, added)| self.merged(table, name, kept, added));
        *self.files_mut(table) = files.filter_map(Result::transpose).collect::<Result<_>>()?;
        Ok(())
    }

    fn merged(
        &self,
        table: &Table,
        name: String,
        kept: &HashSet<String>,
        mut batches: Vec<RecordBatch>,
    ) -> Result<Option<DataFile>> {
        let old = self.state.files(table).iter().find(|file| file.digest.as_ref() == Some(&name));
        if let Some(old) = old.filter(|_| !kept.is_empty()) {
            let key = table.columns[0].name;
            let keys = self.read(old, &[key])?;
            let is_kept = |row| Some(kept.contains(&cell::<String>(&keys, key, row)));
            let stays: BooleanArray = (0..keys.num_rows()).map(is_kept).collect();
            if batches.is_empty() && stays.false_count() == 0 {
                return Ok(Some(old.clone()));
            }
            batches.push(filter_record_batch(&parquet_file::conform(table, &self.read(old, &[])?)?, &stays)?);
        }
        let rows = concat_batches(&table.file_schema(), &batches)?;
        if rows.num_rows() == 0 {
            return Ok(None);
        }
        let keys = rows.columns()[..KEY_COLUMNS]
            .iter()
            .map(|column| SortColumn { values: column.clone(), options: None });
        let sorted = take_record_batch(&rows, &lexsort_to_indices(&keys.collect::<Vec<_>>(), None)?)?;
        let bytes = parquet_file::encode(table, &[sorted])?;
        if let Some(same) = old.filter(|old| old.has_checksum_of(&bytes)) {
            return Ok(Some(same.clone()));
        }
        let file = self.put_encoded(table, &Partition::default(), bytes, rows.num_rows() as u64)?;
        Ok(Some(DataFile { digest: Some(name), ..file }))
    }
}
