//! Reads a text file however an editor saved it.

use std::io::Read;

use serde_json::{Map, Value};

/// Reads up to 4 MiB of UTF-8, UTF-16 or Windows-1252 text, and ends its lines with `\n`.
pub fn read_text(file: impl Read) -> std::io::Result<String> {
    read_text_within(file, 4)
}

/// Like [`read_text`], with another limit on the size.
pub fn read_text_within(file: impl Read, mebibytes: u64) -> std::io::Result<String> {
    Ok(read_document(file, mebibytes)?.replace('\r', "\n"))
}

/// The same for a diff or a report, where a lone carriage return is part of its line, unless no line ends otherwise.
pub fn read_document(file: impl Read, mebibytes: u64) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    if file.take((mebibytes << 20) + 1).read_to_end(&mut bytes)? as u64 > mebibytes << 20 {
        return Err(std::io::Error::other(format!("it is larger than {mebibytes} MiB")));
    }
    // Text that was converted to CRLF twice has two carriage returns at the end of each line.
    let text = prlake_text::decode::file(&bytes).replace("\r\r\n", "\n").replace("\r\n", "\n");
    Ok(if text.trim_end().contains('\n') { text } else { text.replace('\r', "\n") })
}

/// The keys of a TOML document. The error is one line, and gives the line number.
pub fn parse_toml(text: &str) -> Result<Map<String, Value>, String> {
    toml::from_str(text).map(json_object).map_err(|error: toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count();
        let cause = match text.lines().nth(line) {
            Some(pasted) if pasted.contains(['\u{a0}', '“', '”', '‘', '’']) => {
                "it has a no-break space or curly quotes; type plain ones".into()
            }
            _ => error.message().replace('\n', "; "),
        };
        format!("line {} is not valid TOML: {cause}", line + 1)
    })
}

/// A TOML date becomes its text.
fn json_object(table: toml::Table) -> Map<String, Value> {
    fn json(value: toml::Value) -> Value {
        match value {
            toml::Value::Table(table) => json_object(table).into(),
            toml::Value::Array(items) => items.into_iter().map(json).collect(),
            toml::Value::Datetime(date) => date.to_string().into(),
            other => serde_json::to_value(other).unwrap_or_default(),
        }
    }
    table.into_iter().map(|(key, value)| (key, json(value))).collect()
}
