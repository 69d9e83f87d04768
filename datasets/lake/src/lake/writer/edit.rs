//! Adds, replaces, filters and compacts the files of a table.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::sync::PoisonError;

use arrow::array::{BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use bytes::Bytes;
use object_store::ObjectStoreExt;
use rayon::prelude::*;
use tracing::debug;
use xxhash_rust::xxh3::Xxh3;

use super::Writer;
use crate::Result;
use crate::lake::{DataFile, Partition, checksum, layout, parquet_file};
use crate::tables::{Row, Table};

/// A partition may have this many files under [`SMALL_FILE_BYTES`] before they become one.
const MOST_SMALL_FILES: usize = 4;
const SMALL_FILE_BYTES: u64 = 512 << 10;
/// Narrow rows compress so well that a full file of them has few bytes.
const SMALL_FILE_ROWS: u64 = 8000;

impl Writer {
    /// Reads the named columns of a file, or all of them if none is named.
    pub fn read(&self, file: &DataFile, columns: &[&str]) -> Result<RecordBatch> {
        self.runtime.block_on(self.lake.read(file, columns))
    }

    pub(super) fn bytes(&self, file: &DataFile) -> Result<Bytes> {
        self.runtime.block_on(self.lake.bytes(file))
    }

    /// Gives the large files of earlier releases the checksums of their blocks, so that a query need not read all of each.
    pub(super) fn add_block_checksums(&mut self) {
        let (lake, runtime) = (&self.lake, &self.runtime);
        let lacks = |file: &&mut DataFile| {
            file.blocks.is_none() && file.checksum.is_some() && checksum::block_count(file.bytes) > 1
        };
        let files: Vec<&mut DataFile> = self.state.tables.values_mut().flatten().filter(lacks).collect();
        files.into_par_iter().for_each(|file| {
            file.blocks =
                runtime.block_on(lake.bytes(file)).ok().and_then(|bytes| checksum::of_blocks(&bytes));
        });
    }

    /// Every row of a table.
    pub fn rows<R: Row>(&self) -> Result<Vec<R>> {
        let batches = self.state.files(R::TABLE).iter().map(|file| self.read(file, &[]));
        Ok(batches.collect::<Result<Vec<_>>>()?.iter().flat_map(R::rows).collect())
    }

    /// Writes a file without listing it. Several threads may do this at once.
    #[doc(hidden)]
    pub fn put(&self, table: &Table, partition: &Partition, batches: &[RecordBatch]) -> Result<DataFile> {
        let rows = batches.iter().map(|batch| batch.num_rows() as u64).sum();
        self.put_encoded(table, partition, parquet_file::encode(table, batches)?, rows)
    }

    pub(super) fn put_encoded(
        &self,
        table: &Table,
        partition: &Partition,
        bytes: Vec<u8>,
        rows: u64,
    ) -> Result<DataFile> {
        let path = layout::new_file_path(table.name, &self.repo, partition);
        let file = DataFile::new(path, partition.clone(), &bytes, rows);
        self.put_bytes(&file.path, bytes).map(|()| file)
    }

    pub(super) fn put_bytes(&self, path: &str, bytes: Vec<u8>) -> Result<()> {
        // Record the path first, because a put can report a failure and still succeed.
        self.written.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned());
        if let Some(cache) = &self.lake.cache {
            cache.add(path, &bytes);
        }
        let (store, location, size) = (self.lake.store()?, layout::store_path(path)?, bytes.len());
        self.runtime.block_on(store.put(&location, bytes.into())).map_err(self.lake.unwritable())?;
        debug!(path, bytes = size, "wrote a file");
        Ok(())
    }

    #[doc(hidden)]
    pub fn files_mut(&mut self, table: &Table) -> &mut Vec<DataFile> {
        self.state.tables.entry(table.name.to_owned()).or_default()
    }

    /// Adds rows to a partition. Columns are matched by name.
    pub fn append(&mut self, table: &Table, partition: &Partition, batches: &[RecordBatch]) -> Result<()> {
        let file = self.put(table, partition, batches)?;
        self.files_mut(table).push(file);
        Ok(())
    }

    /// Makes a table hold exactly these rows. A partition whose rows are the same is left alone.
    pub fn replace<R: Row + Sync>(&mut self, partitions: &BTreeMap<Partition, Vec<R>>) -> Result<()> {
        let filled = partitions.par_iter().filter(|(_, rows)| !rows.is_empty());
        *self.files_mut(R::TABLE) =
            filled.map(|(partition, rows)| self.reuse_or_put(partition, rows)).collect::<Result<_>>()?;
        Ok(())
    }

    /// Like [`Writer::replace`], with one row for each key. Only the partitions being written have their
    /// rows in memory.
    #[doc(hidden)]
    pub fn replace_each<K: Sync, R: Row>(
        &mut self,
        partitions: &BTreeMap<Partition, Vec<K>>,
        row: impl Fn(&K) -> R + Sync,
    ) -> Result<()> {
        let partitions: Vec<_> = partitions.iter().collect();
        let files = partitions.into_par_iter().with_max_len(1).map(|(partition, keys)| {
            self.reuse_or_put(partition, &keys.iter().map(&row).collect::<Vec<_>>())
        });
        *self.files_mut(R::TABLE) = files.collect::<Result<_>>()?;
        Ok(())
    }

    fn reuse_or_put<R: Row>(&self, partition: &Partition, rows: &[R]) -> Result<DataFile> {
        let mut hasher = Xxh3::new();
        rows.hash(&mut hasher);
        let digest = Some(format!("{:016x}", hasher.finish()));
        match self
            .state
            .files(R::TABLE)
            .iter()
            .find(|file| file.partition == *partition && file.digest == digest)
        {
            Some(same) => Ok(same.clone()),
            None => Ok(DataFile { digest, ..self.put(R::TABLE, partition, &[R::batch(rows)?])? }),
        }
    }

    /// Drops the rows that `keep` rejects, judged by `columns`, from the partitions that `within`
    /// accepts. Only the files that lose a row are written again.
    pub fn retain(
        &mut self,
        table: &Table,
        within: impl Fn(&Partition) -> bool + Sync,
        columns: &[&str],
        keep: impl Fn(&RecordBatch, usize) -> bool + Sync,
    ) -> Result<()> {
        *self.files_mut(table) = self.retained(table, within, columns, keep)?;
        Ok(())
    }

    /// The files that [`Writer::retain`] would leave.
    #[doc(hidden)]
    pub fn retained(
        &self,
        table: &Table,
        within: impl Fn(&Partition) -> bool + Sync,
        columns: &[&str],
        keep: impl Fn(&RecordBatch, usize) -> bool + Sync,
    ) -> Result<Vec<DataFile>> {
        let files = self.state.files(table).par_iter().map(|file| {
            if !within(&file.partition) {
                return Ok(Some(file.clone()));
            }
            let keys = self.read(file, columns)?;
            let kept: BooleanArray = (0..keys.num_rows()).map(|row| Some(keep(&keys, row))).collect();
            match kept.true_count() {
                0 => Ok(None),
                count if count == keys.num_rows() => Ok(Some(file.clone())),
                _ => self
                    .put(table, &file.partition, &[filter_record_batch(&self.read(file, &[])?, &kept)?])
                    .map(Some),
            }
        });
        files.filter_map(Result::transpose).collect()
    }

    /// Merges the small files of each partition that has many.
    pub fn compact(&mut self, table: &Table) -> Result<()> {
        let partitions: BTreeSet<Partition> =
            self.state.files(table).iter().map(|file| file.partition.clone()).collect();
        for partition in partitions {
            let is_small = |file: &DataFile| {
                file.partition == partition && file.bytes < SMALL_FILE_BYTES && file.rows < SMALL_FILE_ROWS
            };
            let small: Vec<&DataFile> =
                self.state.files(table).iter().filter(|file| is_small(file)).collect();
            if small.len() > MOST_SMALL_FILES {
                let batches =
                    small.into_iter().map(|file| self.read(file, &[])).collect::<Result<Vec<_>>>()?;
                self.files_mut(table).retain(|file| !is_small(file));
                self.append(table, &partition, &batches)?;
            }
        }
        Ok(())
    }

    /// Gives a table with no rows one empty file at `partition`, because most readers fail on a glob that
    /// matches nothing.
    #[doc(hidden)]
    pub fn ensure_one_file(&mut self, table: &Table, partition: &Partition) -> Result<()> {
        self.files_mut(table).retain(|file| file.rows > 0);
        if !self.state.files(table).is_empty() {
            return Ok(());
        }
        match self
            .base
            .files(table)
            .iter()
            .find(|file| file.rows == 0 && file.partition == *partition)
            .cloned()
        {
            Some(empty) => self.files_mut(table).push(empty),
            None => self.append(table, partition, &[])?,
        }
        Ok(())
    }
}
