//! Converts between Arrow's columns and rows of JSON.

use arrow::array::{ArrayRef, RecordBatch};
use arrow::json::WriterBuilder;
use arrow::json::writer::JsonArray;
use prlake_datasets::tables::Cell;
use prlake_error::{Error, Result};
use serde_json::Value;

/// One row as a JSON object. Indexing it by a name that it lacks gives null.
pub type Row = Value;

/// Each row of the batches.
pub fn rows(batches: &[RecordBatch]) -> Result<Vec<Row>> {
    let mut writer = WriterBuilder::new().with_explicit_nulls(true).build::<_, JsonArray>(Vec::new());
    batches.iter().try_for_each(|batch| writer.write(batch))?;
    writer.finish()?;
    serde_json::from_slice(&writer.into_inner()).map_err(|cause| Error::Sql(cause.to_string()))
}

/// The text in a column of a row. Empty for null.
pub fn text<'a>(row: &'a Row, column: &str) -> &'a str {
    row[column].as_str().unwrap_or_default()
}

/// A column of these values.
pub fn column<T: Cell>(values: impl IntoIterator<Item = T>) -> ArrayRef {
    T::array(values.into_iter().collect::<Vec<_>>().iter().map(Some))
}
