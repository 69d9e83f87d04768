//! Reads a table of decisions.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::{Decision, status, unknown_status};
use crate::Result;
use crate::import::{Layout, Sheet};

const LAYOUT: Layout = Layout {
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
    let (sheet, mut places) = (Sheet::read(path, &LAYOUT, columns)?, HashMap::new());
    notes.extend(sheet.note_on_unused());
    let file_name = path.file_name().map(|name| name.to_string_lossy().into_owned());
    let decisions = sheet.records().map(|record| {
        let id = record.text("id")?.unwrap_or_default();
        if let Some(first) =
            places.insert(id.to_lowercase(), record.place.to_owned()).filter(|_| !id.is_empty())
        {
            return Err(record.wrong(format!("{first} has the id {id} too; keep one")));
        }
        let written = record.text("status")?.unwrap_or("active".into());
        Ok(Decision {
            id,
            kind: record.text("kind")?.unwrap_or_default(),
            tags: record.list("tags"),
            title: record.text("title")?.unwrap_or_default(),
            value: record.required("value")?,
            status: status(&written).ok_or_else(|| record.wrong(unknown_status(&written)))?.into(),
            is_pinned: record.switch("is_pinned")?.unwrap_or(false),
            source: record.text("source")?.or(file_name.clone()),
            paths: record.list("paths"),
            symbols: record.list("symbols"),
            recorded_at: record.date("recorded_at")?.unwrap_or_default(),
            ..Decision::default()
        })
    });
    decisions.collect()
}
