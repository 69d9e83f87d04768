//! The names and types of an answer's columns.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::{DataType, Schema, SchemaRef};
use prlake_error::Result;
use serde_json::{Value, json};

/// A type's name for a person.
#[doc(hidden)]
pub fn type_name(kind: &DataType) -> String {
    match kind {
        DataType::Int64 => "bigint".into(),
        DataType::Date32 => "date".into(),
        DataType::Timestamp(..) => "timestamp".into(),
        DataType::Duration(_) => "duration".into(),
        DataType::Interval(_) => "interval".into(),
        DataType::List(item) => type_name(item.data_type()) + "[]",
        DataType::Struct(_) => "struct".into(),
        DataType::Map(..) => "map".into(),
        DataType::Dictionary(_, values) => type_name(values),
        _ if kind.is_string() => "text".into(),
        _ => kind.to_string().to_lowercase(),
    }
}

/// The columns, with a name of its own for each. Of several with one name, the last keeps it, since that is the one
/// which a JSON parser would keep. The others are `name_1`, `name_2` and so on.
pub(crate) fn distinct_schema(schema: &SchemaRef) -> SchemaRef {
    let last: HashMap<&String, usize> = schema.fields().iter().map(|field| field.name()).zip(0..).collect();
    if last.len() == schema.fields().len() {
        return schema.clone();
    }
    let mut taken: HashSet<String> = last.keys().copied().cloned().collect();
    let fields = schema.fields().iter().enumerate().map(|(at, field)| {
        let mut numbered = (1..=taken.len()).map(|number| format!("{}_{number}", field.name()));
        let free =
            if last[field.name()] == at { None } else { numbered.find(|name| taken.insert(name.clone())) };
        field.as_ref().clone().with_name(free.as_ref().unwrap_or(field.name()))
    });
    Arc::new(Schema::new_with_metadata(fields.collect::<Vec<_>>(), schema.metadata().clone()))
}

/// The same rows under their [`distinct_schema`].
pub(crate) fn with_distinct_names(batch: &RecordBatch) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    Ok(RecordBatch::try_new_with_options(
        distinct_schema(batch.schema_ref()),
        batch.columns().to_vec(),
        &options,
    )?)
}

/// Each column's `name` and `type`, in order, and its `key` in a row if that is not its name.
pub(crate) fn described(schema: &SchemaRef) -> Value {
    let keys = distinct_schema(schema);
    let columns = schema.fields().iter().zip(keys.fields()).map(|(field, key)| {
        let mut column = json!({"name": field.name(), "type": type_name(field.data_type())});
        if key.name() != field.name() {
            column["key"] = key.name().as_str().into();
        }
        column
    });
    columns.collect()
}
