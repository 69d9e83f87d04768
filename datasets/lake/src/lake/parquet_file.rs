//! Encodes and decodes one Parquet file.

use arrow::array::{RecordBatch, new_null_array};
use arrow::compute::{cast, concat_batches};
use arrow::record_batch::RecordBatchReader;
use bytes::Bytes;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::{Compression, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use crate::Result;
use crate::tables::Table;

/// Their values are long and rarely equal, so neither a dictionary nor min/max statistics help.
const PROSE_COLUMNS: [&str; 7] = ["hunk", "text", "message", "body", "terms", "title_terms", "body_terms"];
/// Small pages let a filter on the sort columns skip most of the text.
const PAGE_BYTES: usize = 256 << 10;

/// Takes `table`'s columns from `batch` by name. One that an older file lacks is null.
pub(super) fn conform(table: &Table, batch: &RecordBatch) -> Result<RecordBatch> {
    let schema = table.file_schema();
    let columns = schema.fields().iter().map(|field| match batch.column_by_name(field.name()) {
        Some(column) => cast(column, field.data_type()),
        None => Ok(new_null_array(field.data_type(), batch.num_rows())),
    });
    Ok(RecordBatch::try_new(schema.clone(), columns.collect::<Result<_, _>>()?)?)
}

pub(super) fn encode(table: &Table, batches: &[RecordBatch]) -> Result<Vec<u8>> {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::try_new(2)?))
        .set_data_page_size_limit(PAGE_BYTES)
        .set_write_batch_size(64);
    for column in PROSE_COLUMNS {
        properties = properties
            .set_column_dictionary_enabled(column.into(), false)
            .set_column_statistics_enabled(column.into(), EnabledStatistics::None);
    }
    let mut writer = ArrowWriter::try_new(Vec::new(), table.file_schema(), Some(properties.build()))?;
    for batch in batches {
        writer.write(&conform(table, batch)?)?;
    }
    Ok(writer.into_inner()?)
}

/// Reads the named columns, or all of them if none is named.
pub(super) fn decode(bytes: Bytes, columns: &[&str]) -> Result<RecordBatch, ParquetError> {
    // The reader may panic on damage, and the earliest files have no checksum to show it first.
    let decoded = std::panic::catch_unwind(|| decode_or_panic(bytes, columns));
    decoded.unwrap_or_else(|_| Err(ParquetError::General("it is not valid Parquet".into())))
}

fn decode_or_panic(bytes: Bytes, columns: &[&str]) -> Result<RecordBatch, ParquetError> {
    let mut builder = ParquetRecordBatchReaderBuilder::try_new(bytes)?.with_batch_size(1 << 20);
    if !columns.is_empty() {
        let mask = ProjectionMask::columns(builder.parquet_schema(), columns.iter().copied());
        builder = builder.with_projection(mask);
    }
    let reader = builder.build()?;
    let schema = reader.schema();
    Ok(concat_batches(&schema, &reader.collect::<Result<Vec<_>, _>>()?)?)
}
