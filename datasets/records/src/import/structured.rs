//! Reads JSON Lines, JSON, TOML and Parquet.

use std::fs::File;
use std::path::Path;

use arrow::array::RecordBatch;
use arrow::json::WriterBuilder;
use arrow::json::writer::JsonArray;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::Value;

use super::{RawRecord, RawValue};
use crate::text::parse_toml;

type Parsed = Result<(Vec<String>, Vec<RawRecord>), String>;

fn cells(value: Value, is_item: bool) -> Vec<RawValue> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.into_iter().flat_map(|item| cells(item, true)).collect(),
        // APIs give a label or version as an object, and TOML a date.
        Value::Object(mut fields) => {
            let inner = ["name", "key", "value", "number", "$__toml_private_datetime"]
                .into_iter()
                .find_map(|key| fields.remove(key));
            cells(inner.unwrap_or_else(|| Value::Object(fields).to_string().into()), true)
        }
        Value::Number(number) if number.is_f64() => vec![RawValue::Fraction(number.to_string())],
        Value::String(text) if is_item => vec![RawValue::Item(text)],
        Value::String(text) => vec![RawValue::Text(text)],
        other => vec![RawValue::Item(other.to_string())],
    }
}

fn records(objects: impl IntoIterator<Item = Result<(String, Value), String>>) -> Parsed {
    let (mut headings, mut records) = (Vec::<String>::new(), Vec::new());
    for object in objects {
        let (location, Value::Object(fields)) = object? else {
            return Err("a record is not an object; write each as {\"key\": ...}".into());
        };
        headings.extend(fields.keys().filter(|key| !headings.contains(key)).cloned().collect::<Vec<_>>());
        let pairs = fields
            .into_iter()
            .flat_map(|(key, value)| cells(value, false).into_iter().map(move |cell| (key.clone(), cell)));
        records.push(RawRecord { location, cells: pairs.collect() });
    }
    Ok((headings, records))
}

fn numbered(noun: &str, objects: impl IntoIterator<Item = Value>) -> Parsed {
    records(objects.into_iter().zip(1..).map(|(object, number)| Ok((format!("{noun} {number}"), object))))
}

/// `None` if the text is none of these.
pub(super) fn text(text: &str, path: &Path) -> Option<Parsed> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let opening: String = text.chars().filter(|c| !c.is_whitespace()).take(2).collect();
    if extension == "toml" {
        let entries = |value| if let Value::Array(entries) = value { entries } else { vec![value] };
        return Some(
            parse_toml(text).and_then(|keys| numbered("entry", keys.into_values().flat_map(entries))),
        );
    }
    if !["{\"", "[{", "[]"].contains(&opening.as_str())
        && !["json", "jsonl", "ndjson"].contains(&extension.as_str())
    {
        return None;
    }
    let (mut stream, mut counted, mut line) =
        (serde_json::Deserializer::from_str(text).into_iter::<Value>(), 0, 1);
    let objects = std::iter::from_fn(|| {
        let start = text.len() - text[stream.byte_offset()..].trim_start().len();
        line += text[counted..start].matches('\n').count();
        counted = start;
        Some(match stream.next()? {
            Ok(Value::Array(objects)) => objects
                .into_iter()
                .zip(1..)
                .map(|(object, number)| Ok((format!("record {number}"), object)))
                .collect(),
            Ok(object) => vec![Ok((format!("line {line}"), object))],
            Err(cause) => vec![Err(format!("line {line} is not valid JSON: {cause}"))],
        })
    });
    Some(records(objects.flatten()))
}

pub(super) fn parquet(file: File) -> Parsed {
    let damaged =
        |cause: &dyn std::fmt::Display| format!("it cannot be read as Parquet ({cause}); export it again");
    let reader = ParquetRecordBatchReaderBuilder::try_new(file)
        .and_then(|builder| builder.build())
        .map_err(|cause| damaged(&cause))?;
    let batches = reader.collect::<Result<Vec<_>, _>>().map_err(|cause| damaged(&cause))?;
    numbered("row", json_rows(&batches).map_err(|cause| damaged(&cause))?)
}

fn json_rows(batches: &[RecordBatch]) -> Result<Vec<Value>, Box<dyn std::error::Error>> {
    // A column of nulls is still a heading.
    let mut writer = WriterBuilder::new().with_explicit_nulls(true).build::<_, JsonArray>(Vec::new());
    writer.write_batches(&Vec::from_iter(batches))?;
    writer.finish()?;
    Ok(serde_json::from_slice(&writer.into_inner())?)
}
