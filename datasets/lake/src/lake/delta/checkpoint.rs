//! Encodes and decodes a checkpoint: the actions of a whole version, as a Parquet file.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Int32Array, Int64Array, ListArray, MapArray, RecordBatch,
    StringArray, StructArray,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType, Field, Fields, Int32Type, Int64Type};
use arrow::error::ArrowError;
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::{Compression, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use serde_json::{Map, Value};

use super::embedded_checksum::{BLANK, KEY};
use crate::Result;
use crate::lake::parquet_file;

/// The part of the protocol's checkpoint schema that prlake fills. Readers take the rest as null.
fn columns() -> Fields {
    let of = |data_type: DataType| move |name: &str| Field::new(name, data_type.clone(), true);
    let (text, int, long, flag) =
        (of(DataType::Utf8), of(DataType::Int32), of(DataType::Int64), of(DataType::Boolean));
    let key = Field::new("key", DataType::Utf8, false);
    let map = |name: &str| Field::new_map(name, "key_value", key.clone(), text("value"), false, true);
    let group = |name: &str, fields: Vec<Field>| Field::new_struct(name, fields, true);
    let metadata = vec![
        text("id"),
        text("name"),
        text("description"),
        group("format", vec![text("provider"), map("options")]),
        text("schemaString"),
        Field::new_list("partitionColumns", text("element"), true),
        long("createdTime"),
        map("configuration"),
    ];
    let add = vec![
        text("path"),
        map("partitionValues"),
        long("size"),
        long("modificationTime"),
        flag("dataChange"),
        text("stats"),
    ];
    Fields::from(vec![
        group("protocol", vec![int("minReaderVersion"), int("minWriterVersion")]),
        group("metaData", metadata),
        group("add", add),
        group("remove", vec![text("path"), long("deletionTimestamp"), flag("dataChange")]),
    ])
}

/// Each row is an action, as the JSON that a commit would have.
pub(super) fn encode(rows: &[Value]) -> Result<Vec<u8>> {
    let batch = RecordBatch::from(to_struct(&columns(), &rows.iter().collect::<Vec<_>>(), None)?);
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_key_value_metadata(Some(vec![KeyValue::new(KEY.into(), BLANK.to_owned())]))
        .set_dictionary_enabled(false)
        .set_statistics_enabled(EnabledStatistics::None);
    let options =
        ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
    let mut writer = ArrowWriter::try_new_with_options(Vec::new(), batch.schema(), options)?;
    writer.write(&batch)?;
    Ok(writer.into_inner()?)
}

pub(super) fn decode(bytes: Bytes) -> Result<Vec<Map<String, Value>>, ParquetError> {
    let rows = StructArray::from(parquet_file::decode(bytes, &[])?);
    Ok((0..rows.len()).map(|row| to_object(&rows, row)).collect())
}

fn to_struct(
    fields: &Fields,
    values: &[&Value],
    nulls: Option<NullBuffer>,
) -> Result<StructArray, ArrowError> {
    let arrays = fields.iter().map(|field| {
        let inner: Vec<_> = values.iter().map(|value| &value[field.name()]).collect();
        to_array(field.data_type(), &inner)
    });
    StructArray::try_new(fields.clone(), arrays.collect::<Result<_, _>>()?, nulls)
}

fn to_array(data_type: &DataType, values: &[&Value]) -> Result<ArrayRef, ArrowError> {
    let each = || values.iter().copied();
    let nulls = || Some(each().map(|value| !value.is_null()).collect::<NullBuffer>());
    Ok(match data_type {
        DataType::Utf8 => Arc::new(each().map(Value::as_str).collect::<StringArray>()),
        DataType::Boolean => Arc::new(each().map(Value::as_bool).collect::<BooleanArray>()),
        DataType::Int64 => Arc::new(each().map(Value::as_i64).collect::<Int64Array>()),
        DataType::Int32 => {
            Arc::new(each().map(|value| i32::try_from(value.as_i64()?).ok()).collect::<Int32Array>())
        }
        DataType::Struct(fields) => Arc::new(to_struct(fields, values, nulls())?),
        DataType::List(item) => {
            let offsets = OffsetBuffer::from_lengths(each().map(|list| list.as_array().map_or(0, Vec::len)));
            let items: Vec<_> = each().filter_map(Value::as_array).flatten().collect();
            Arc::new(ListArray::try_new(item.clone(), offsets, to_array(item.data_type(), &items)?, nulls())?)
        }
        DataType::Map(entry, _) => {
            let offsets = OffsetBuffer::from_lengths(each().map(|map| map.as_object().map_or(0, Map::len)));
            let pairs = each().filter_map(Value::as_object).flatten();
            let pairs: Vec<_> =
                pairs.map(|(key, value)| serde_json::json!({"key": key, "value": value})).collect();
            let entries = to_array(entry.data_type(), &pairs.iter().collect::<Vec<_>>())?;
            Arc::new(MapArray::try_new(entry.clone(), offsets, entries.as_struct().clone(), nulls(), false)?)
        }
        other => return Err(ArrowError::SchemaError(format!("a checkpoint has no column of type {other}"))),
    })
}

fn to_object(array: &StructArray, row: usize) -> Map<String, Value> {
    let columns = array.fields().iter().zip(array.columns());
    columns.map(|(field, column)| (field.name().clone(), to_json(column, row))).collect()
}

/// A value of a type that prlake does not write is read as null.
fn to_json(array: &ArrayRef, row: usize) -> Value {
    match array.data_type() {
        _ if array.is_null(row) => Value::Null,
        DataType::Utf8 => array.as_string::<i32>().value(row).into(),
        DataType::Boolean => array.as_boolean().value(row).into(),
        DataType::Int64 => array.as_primitive::<Int64Type>().value(row).into(),
        DataType::Int32 => array.as_primitive::<Int32Type>().value(row).into(),
        DataType::Struct(_) => to_object(array.as_struct(), row).into(),
        DataType::List(_) => {
            let items = array.as_list::<i32>().value(row);
            (0..items.len()).map(|at| to_json(&items, at)).collect()
        }
        DataType::Map(..) => {
            let entries = array.as_map().value(row);
            let [keys, values] = entries.columns() else { return Value::Null };
            let pair = |at| Some((to_json(keys, at).as_str()?.to_owned(), to_json(values, at)));
            (0..entries.len()).filter_map(pair).collect()
        }
        _ => Value::Null,
    }
}
