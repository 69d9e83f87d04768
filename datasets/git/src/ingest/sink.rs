//! Gathers a stream of rows into sorted files of a bounded size.

use std::cmp::Ordering;

use prlake_lake::Result;
use prlake_lake::lake::{DataFile, Partition, Writer};
use prlake_lake::tables::Row;

pub(super) struct Sink<'a, R> {
    writer: &'a Writer,
    bytes_per_file: usize,
    order: fn(&R, &R) -> Ordering,
    partition: Partition,
    rows: Vec<R>,
    bytes: usize,
    files: Vec<DataFile>,
}

impl<'a, R: Row> Sink<'a, R> {
    pub fn new(writer: &'a Writer, bytes_per_file: usize, order: fn(&R, &R) -> Ordering) -> Self {
        Self {
            writer,
            bytes_per_file,
            order,
            partition: Partition::default(),
            rows: Vec::new(),
            bytes: 0,
            files: Vec::new(),
        }
    }

    /// Adds a row that has `text_bytes` of long text. A partition's rows must come together.
    pub fn push(&mut self, partition: &Partition, row: R, text_bytes: usize) -> Result<()> {
        if *partition != self.partition || self.bytes >= self.bytes_per_file {
            self.flush()?;
            self.partition = partition.clone();
        }
        self.bytes += text_bytes + size_of::<R>();
        self.rows.push(row);
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        if !self.rows.is_empty() {
            self.rows.sort_by(self.order);
            let batch = R::batch(&std::mem::take(&mut self.rows))?;
            self.files.push(self.writer.put(R::TABLE, &self.partition, &[batch])?);
            self.bytes = 0;
        }
        Ok(())
    }

    /// The files that were written, for the caller to list in the table.
    pub fn finish(mut self) -> Result<Vec<DataFile>> {
        self.flush()?;
        Ok(self.files)
    }
}
