//! A table's schema, in the JSON of a Delta log.

use arrow::datatypes::{DataType, TimeUnit};
use arrow::error::ArrowError;
use serde_json::{Value, json};

use crate::Result;
use crate::tables::Table;

/// The columns are in the order that SQL shows, and each has its description as its comment.
pub(super) fn schema_string(table: &Table) -> Result<String> {
    let columns = table.columns.iter().chain(table.partition_columns());
    let fields =
        columns.map(|column| field(column.name, &(column.data_type)(), json!({"comment": column.about})));
    Ok(struct_of(fields)?.to_string())
}

fn struct_of(fields: impl Iterator<Item = Result<Value>>) -> Result<Value> {
    Ok(json!({"type": "struct", "fields": fields.collect::<Result<Vec<_>>>()?}))
}

fn field(name: &str, data_type: &DataType, metadata: Value) -> Result<Value> {
    Ok(json!({"name": name, "type": delta_type(data_type)?, "nullable": true, "metadata": metadata}))
}

fn delta_type(data_type: &DataType) -> Result<Value> {
    Ok(match data_type {
        DataType::Utf8 => "string".into(),
        DataType::Int64 => "long".into(),
        DataType::Float64 => "double".into(),
        DataType::Boolean => "boolean".into(),
        DataType::Date32 => "date".into(),
        DataType::Timestamp(TimeUnit::Microsecond, Some(_)) => "timestamp".into(),
        DataType::List(item) => {
            json!({"type": "array", "elementType": delta_type(item.data_type())?, "containsNull": true})
        }
        DataType::Struct(fields) => {
            struct_of(fields.iter().map(|inner| field(inner.name(), inner.data_type(), json!({}))))?
        }
        other => return Err(ArrowError::SchemaError(format!("{other} has no type in a Delta log")).into()),
    })
}
