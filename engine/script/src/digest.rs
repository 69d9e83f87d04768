//! Hashes that identify a stage's rows, so that a server need not compute them twice.

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::arrow::row::{RowConverter, SortField};
use prlake_error::Result;
use sha2::{Digest as _, Sha256};

/// A hash of rows, or of all that determines them. It is cryptographic, since callers with
/// different grants share the cache and choose some of the input.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Digest([u8; 32]);

impl Digest {
    /// The digest of what `self` stands for, followed by `bytes`.
    pub fn and(self, bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::new().chain_update(self.0).chain_update(bytes).finalize().into())
    }

    pub fn and_columns(self, columns: &[ArrayRef]) -> Result<Self> {
        let fields = columns.iter().map(|column| SortField::new(column.data_type().clone()));
        let rows = RowConverter::new(fields.collect())?.convert_columns(columns)?;
        Ok(rows.iter().fold(self, Self::and))
    }

    pub fn and_batches<'a>(self, batches: impl IntoIterator<Item = &'a RecordBatch>) -> Result<Self> {
        batches.into_iter().try_fold(self, |digest, batch| digest.and_columns(batch.columns()))
    }
}

impl AsRef<[u8]> for Digest {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
