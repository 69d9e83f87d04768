//! Hands rows to Python through Arrow's C stream interface, which copies none of them.

use std::sync::Arc;

use prlake::Answer;
use prlake::arrow::array::{RecordBatch, RecordBatchIterator};
use prlake::arrow::datatypes::{Field, Schema, SchemaRef};
use prlake::arrow::ffi_stream::FFI_ArrowArrayStream;
use prlake_serve::Served;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// Rows, with the rest of their answer in the schema's metadata.
#[pyclass(frozen, module = "prlake._native")]
pub struct Stream {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
}

impl Stream {
    pub fn new(answer: &Answer, batches: Vec<RecordBatch>) -> Served<Self> {
        // As over HTTP: every column may be null, and none keeps Parquet's metadata.
        let fields = answer.items.schema_ref().fields().iter();
        let fields: Vec<_> =
            fields.map(|field| Field::new(field.name(), field.data_type().clone(), true)).collect();
        Ok(Self { schema: Arc::new(Schema::new_with_metadata(fields, answer.arrow_metadata()?)), batches })
    }
}

#[pymethods]
impl Stream {
    /// The protocol lets a producer ignore the requested schema.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let batches = RecordBatchIterator::new(self.batches.clone().into_iter().map(Ok), self.schema.clone());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), c"arrow_array_stream")
    }
}
