//! Replaces some rows of a table with rows that a query gave.

use std::collections::{BTreeMap, HashSet};

use arrow::array::{BooleanArray, RecordBatch, UInt32Array};
use arrow::compute::{concat_batches, filter_record_batch, sort_to_indices, take_record_batch};
use rayon::prelude::*;

use super::Writer;
use crate::Result;
use crate::lake::{DataFile, Partition, parquet_file};
use crate::tables::{Partitioning, Table, cell};

impl Writer {
    /// Leaves in a table the rows whose first column is among `kept`, and adds `added`, which also have the table's
    /// partition columns. Each partition is one file, sorted by that column, and is written only if it differs.
    #[doc(hidden)]
    pub fn merge(&mut self, table: &Table, kept: &HashSet<String>, added: &[RecordBatch]) -> Result<()> {
        let mut partitions: BTreeMap<Partition, Vec<RecordBatch>> =
            self.state.files(table).iter().map(|file| (file.partition.clone(), Vec::new())).collect();
        for batch in added {
            let stored = parquet_file::conform(table, batch)?;
            for (partition, rows) in rows_by_partition(table, batch) {
                partitions
                    .entry(partition)
                    .or_default()
                    .push(take_record_batch(&stored, &UInt32Array::from(rows))?);
            }
        }
        let files =
            partitions.into_par_iter().map(|(partition, added)| self.merged(table, partition, kept, added));
        *self.files_mut(table) = files.filter_map(Result::transpose).collect::<Result<_>>()?;
        Ok(())
    }

    fn merged(
        &self,
        table: &Table,
        partition: Partition,
        kept: &HashSet<String>,
        mut batches: Vec<RecordBatch>,
    ) -> Result<Option<DataFile>> {
        let (key, old) =
            (table.columns[0].name, self.state.files(table).iter().find(|file| file.partition == partition));
        if let Some(old) = old.filter(|_| !kept.is_empty()) {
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
        let sorted = take_record_batch(&rows, &sort_to_indices(rows.column(0), None, None)?)?;
        let bytes = parquet_file::encode(table, &[sorted])?;
        match old.filter(|old| old.has_checksum_of(&bytes)) {
            Some(same) => Ok(Some(same.clone())),
            None => self.put_encoded(table, &partition, bytes, rows.num_rows() as u64).map(Some),
        }
    }
}

fn rows_by_partition(table: &Table, batch: &RecordBatch) -> BTreeMap<Partition, Vec<u32>> {
    let mut partitions: BTreeMap<Partition, Vec<u32>> = BTreeMap::new();
    for row in 0..batch.num_rows() {
        let branch = || cell::<String>(batch, "branch", row);
        let partition = match table.partitioning {
            Partitioning::Repo => Partition::default(),
            Partitioning::Branch => Partition::of_branch(&branch()),
            Partitioning::BranchYear => Partition::of_year(&branch(), cell(batch, "year", row)),
        };
        partitions.entry(partition).or_default().push(row as u32);
    }
    partitions
}
