//! Reads a table of decisions.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use prlake_lake::tables::Decision;

use super::status::{parse_status, unknown_status};
use crate::Result;
use crate::import::{FileSchema, RecordFile};

const SCHEMA: FileSchema = FileSchema {
    fields: &[
        ("id", &["key"]),
        ("kind", &["type"]),
        ("tags", &["tag", "labels"]),
        ("title", &["name", "summary"]),
        ("value", &["text", "decision", "description", "body"]),
        ("status", &["state"]),
        ("is_pinned", &["pinned"]),
        ("source", &["url", "link"]),
        ("paths", &["path", "files", "file"]),
        ("symbols", &["symbol"]),
        ("recorded_at", &["date", "recorded", "created"]),
    ],
    required: &["value"],
};

pub(super) fn read(
    path: &Path,
    columns: &BTreeMap<String, String>,
    notes: &mut Vec<String>,
) -> Result<Vec<Decision>> {
    let (file, mut locations) = (RecordFile::read(path, &SCHEMA, columns)?, HashMap::new());
    notes.extend(file.note_on_unused());
    let file_name = path.file_name().map(|name| name.to_string_lossy().into_owned());
    let decisions = file.records().map(|record| {
        let id = record.text("id")?.unwrap_or_default();
        if let Some(first) =
            locations.insert(id.to_lowercase(), record.location.to_owned()).filter(|_| !id.is_empty())
        {
            return Err(record.invalid(format!("{first} has the id {id} too; keep one")));
        }
        let written = record.text("status")?.unwrap_or("active".into());
        Ok(Decision {
            id,
            kind: record.text("kind")?.unwrap_or_default(),
            tags: record.list("tags"),
            title: record.text("title")?.unwrap_or_default(),
            value: record.required("value")?,
            status: parse_status(&written).ok_or_else(|| record.invalid(unknown_status(&written)))?.into(),
            is_pinned: record.boolean("is_pinned")?.unwrap_or(false),
            source: record.text("source")?.or(file_name.clone()),
            paths: record.list("paths"),
            symbols: record.list("symbols"),
            recorded_at: record.date("recorded_at")?.unwrap_or_default(),
            ..Decision::default()
        })
    });
    decisions.collect()
}
