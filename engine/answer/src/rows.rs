//! Converts between Arrow's columns and rows of JSON.

use arrow::array::{ArrayRef, RecordBatch};
use arrow::json::writer::JsonArray;
use prlake_datasets::tables::Cell;
use prlake_error::{Error, Result};
use serde_json::Value;

use crate::json::to_json;

/// One row as a JSON object. Indexing it by a name that it lacks gives null.
pub type Row = Value;

/// Each row of the batches.
pub fn rows(batches: &[RecordBatch]) -> Result<Vec<Row>> {
    serde_json::from_slice(&to_json::<JsonArray>(batches)?).map_err(|cause| Error::Sql(cause.to_string()))
}

/// The text in a column of a row. Empty for null.
pub fn text<'a>(row: &'a Row, column: &str) -> &'a str {
    row[column].as_str().unwrap_or_default()
}

/// A column of these values.
pub fn column<T: Cell>(values: impl IntoIterator<Item = T>) -> ArrayRef {
    T::array(values.into_iter().collect::<Vec<_>>().iter().map(Some))
}
