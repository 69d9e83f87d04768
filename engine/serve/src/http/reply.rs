//! Writes an answer as JSON or Arrow, and a fault as JSON.

use std::sync::Arc;

use axum::Json;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Schema};
use datafusion::arrow::ipc::writer::StreamWriter;
use prlake_answer::Answer;
use serde_json::json;

use crate::{Code, Fault, Served};

pub(super) const ARROW: &str = "application/vnd.apache.arrow.stream";

impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        let (code, status, _) = self.code.spellings();
        let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response =
            (status, Json(json!({"error": {"code": code, "message": self.message}}))).into_response();
        let advice = match self.code {
            Code::Unauthorized => Some((header::WWW_AUTHENTICATE, "Bearer")),
            Code::Busy => Some((header::RETRY_AFTER, "1")),
            _ => None,
        };
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}

/// The writer that a request's `Accept` asks for.
pub(super) fn writer(headers: &HeaderMap) -> fn(Answer) -> Served<Response> {
    let mut accepted = headers.get_all(header::ACCEPT).iter().filter_map(|value| value.to_str().ok());
    if accepted.any(|types| types.to_lowercase().contains(ARROW)) { arrow } else { envelope }
}

fn envelope(answer: Answer) -> Served<Response> {
    Ok(Json(answer.envelope()?).into_response())
}

/// A view or a dictionary would be sent with its whole buffer, which also holds the text of rows
/// that were filtered out: among them those that the caller may not read.
fn self_contained(kind: &DataType) -> DataType {
    let field =
        |field: &FieldRef| Arc::new(Field::clone(field).with_data_type(self_contained(field.data_type())));
    match kind {
        DataType::Utf8View => DataType::Utf8,
        DataType::BinaryView => DataType::Binary,
        DataType::Dictionary(_, values) => self_contained(values),
        DataType::RunEndEncoded(_, values) => self_contained(values.data_type()),
        DataType::List(item) | DataType::ListView(item) => DataType::List(field(item)),
        DataType::LargeList(item) | DataType::LargeListView(item) => DataType::LargeList(field(item)),
        DataType::FixedSizeList(item, length) => DataType::FixedSizeList(field(item), *length),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(field).collect()),
        DataType::Map(entries, is_sorted) => DataType::Map(field(entries), *is_sorted),
        other => other.clone(),
    }
}

fn arrow(answer: Answer) -> Served<Response> {
    let (items, metadata) = (&answer.items, answer.arrow_metadata()?);
    let columns = items.columns().iter().map(|column| cast(column, &self_contained(column.data_type())));
    let columns = columns.collect::<Result<Vec<_>, _>>()?;
    let fields = items.schema_ref().fields().iter().zip(&columns);
    let fields: Vec<_> =
        fields.map(|(field, column)| Field::new(field.name(), column.data_type().clone(), true)).collect();
    let schema = Arc::new(Schema::new_with_metadata(fields, metadata));
    let mut writer = StreamWriter::try_new(Vec::new(), &schema)?;
    if !columns.is_empty() {
        writer.write(&RecordBatch::try_new(schema, columns)?)?;
    }
    Ok(([(header::CONTENT_TYPE, ARROW)], writer.into_inner()?).into_response())
}
