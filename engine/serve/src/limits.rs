//! How much one question may take.

use std::time::Duration;

use datafusion::arrow::array::{Array, AsArray, RecordBatch};
use datafusion::arrow::datatypes::DataType;

use crate::{Code, Served};

/// How much one question may take.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// The largest request.
    pub max_body_kib: u32,
    /// The most rows in a reply.
    pub max_rows: u32,
    /// The most data in a reply.
    pub max_reply_mib: u32,
    /// The memory that all running queries share.
    pub max_memory_mib: u32,
    /// What sorts and aggregates may put in the temporary folder.
    pub max_spill_mib: u32,
    /// How long a question may run.
    pub max_seconds: u32,
    /// How many questions may run at once.
    pub max_concurrent: u16,
}

impl Limits {
    pub(crate) fn spill_bytes(&self) -> u64 {
        u64::from(self.max_spill_mib) << 20
    }

    /// The largest request.
    pub fn body_bytes(&self) -> usize {
        (self.max_body_kib as usize).saturating_mul(1 << 10)
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        (self.max_memory_mib as usize).saturating_mul(1 << 20)
    }

    /// How long a question may run.
    pub fn time(&self) -> Duration {
        Duration::from_secs(self.max_seconds.into())
    }

    pub(crate) fn with_any_rows(self) -> Self {
        Self { max_rows: u32::MAX, ..self }
    }

    /// Counts the rows of one reply as they come.
    pub(crate) fn meter(&self) -> impl FnMut(&RecordBatch) -> Served<()> + use<> {
        let (Self { max_rows, max_reply_mib, .. }, mut rows, mut bytes) = (*self, 0, 0);
        move |batch| {
            rows += batch.num_rows();
            // JSON names every column in every row.
            let names: usize = batch.schema_ref().fields().iter().map(|field| field.name().len()).sum();
            bytes += names * batch.num_rows();
            bytes += batch.columns().iter().map(|column| written_bytes(column)).sum::<usize>();
            let excess = if rows > max_rows as usize {
                format!("{max_rows} rows (--max-rows)")
            } else if bytes as u64 > u64::from(max_reply_mib) << 20 {
                format!("{max_reply_mib} MiB (--max-reply-mib)")
            } else {
                return Ok(());
            };
            Err(Code::TooLarge.because(format!("the result has over {excess}; narrow it, or give a limit")))
        }
    }
}

/// The size of the values once each is written out. In memory, many may share one text.
pub(super) fn written_bytes(array: &dyn Array) -> usize {
    match array.data_type() {
        DataType::Utf8View => array.as_string_view().iter().flatten().map(str::len).sum(),
        DataType::BinaryView => array.as_binary_view().iter().flatten().map(<[u8]>::len).sum(),
        DataType::List(_) => array.as_list::<i32>().iter().flatten().map(|list| written_bytes(&list)).sum(),
        DataType::Struct(_) => array.as_struct().columns().iter().map(|field| written_bytes(field)).sum(),
        DataType::Dictionary(..) if !array.as_any_dictionary().values().is_empty() => {
            let dictionary = array.as_any_dictionary();
            let value_bytes = |key| written_bytes(&dictionary.values().slice(key, 1));
            dictionary.normalized_keys().into_iter().map(value_bytes).sum()
        }
        _ => array.to_data().get_slice_memory_size().unwrap_or_else(|_| array.get_buffer_memory_size()),
    }
}
