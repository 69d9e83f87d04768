//! Writes answers for people and for programs.

use std::collections::HashMap;
use std::io::Write;

use arrow::array::RecordBatch;
use prlake_error::{Error, Result};
use serde_json::{Value, json};

use crate::answer::{Answer, Part};
use crate::document::{Document, Style};
use crate::format::Format;
use crate::records::RecordWriter;
use crate::terminal::Terminal;
use crate::{columns, durations};

impl Answer {
    /// Writes the answer. `terminal` matters only to [`Format::Table`].
    pub fn write(&self, format: Format, terminal: Terminal, mut out: impl Write + Send) -> Result<()> {
        let text = match format {
            Format::Table => self.document()?.for_terminal(terminal),
            Format::Markdown => self.document()?.markdown(),
            Format::Json => format!("{:#}\n", self.envelope()?),
            Format::Csv | Format::Jsonl | Format::Parquet => {
                let mut writer = RecordWriter::new(format, self.items.schema(), out)?;
                writer.write(&self.items)?;
                return writer.finish();
            }
        };
        out.write_all(text.as_bytes()).and_then(|()| out.flush()).map_err(Error::io("write the answer"))
    }

    /// The answer as one JSON object.
    pub fn envelope(&self) -> Result<Value> {
        let with_repo = |part: &Part, mut row: Value| {
            row["repo"] = part.repo.as_str().into();
            row
        };
        let of_parts = |rows: fn(&Part) -> Vec<Value>| -> Vec<Value> {
            self.parts
                .iter()
                .flat_map(|part| rows(part).into_iter().map(move |row| with_repo(part, row)))
                .collect()
        };
        let notes = self.parts.iter().flat_map(|part| {
            let prefix = if self.parts.len() > 1 { format!("{}: ", part.repo) } else { String::new() };
            part.notes.iter().map(move |note| format!("{prefix}{note}"))
        });
        let mut envelope = json!({
            "items": self.rows()?,
            "verdict": self.verdict(),
            "epistemic": self.epistemic(),
            "note": notes.collect::<Vec<_>>().join(" "),
            "skipped": of_parts(|part| part.skipped.iter().map(|skipped| json!(skipped)).collect()),
            "summary": of_parts(|part| part.summary.clone()),
            "snapshot": self.snapshot,
        });
        // A query chooses its own columns, and a JSON object keeps neither their order nor their types.
        if self.layout.is_none() {
            envelope["columns"] = columns::described(self.items.schema_ref());
        }
        if let Some(tokens) = self.tokens() {
            envelope["tokens"] = tokens.into();
        }
        if self.parts.iter().any(|part| part.gate.is_some()) {
            envelope["gate"] = if self.is_failure() { "fail" } else { "pass" }.into();
        }
        if self.parts.iter().any(|part| part.related_prs.is_some()) {
            envelope["related_prs"] = of_parts(|part| part.related_prs.clone().unwrap_or_default()).into();
        }
        Ok(envelope)
    }

    /// The envelope without its items, as the metadata of the schema with which they travel as Arrow.
    #[doc(hidden)]
    pub fn arrow_metadata(&self) -> Result<HashMap<String, String>> {
        let mut rest =
            Self { items: RecordBatch::new_empty(self.items.schema()), ..self.clone() }.envelope()?;
        rest.as_object_mut().and_then(|keys| keys.shift_remove("items"));
        Ok(HashMap::from([("prlake".into(), rest.to_string())]))
    }

    /// The answer laid out for a person.
    pub fn document(&self) -> Result<Document> {
        let Some(layout) = self.layout else { return plain_table(&self.items) };
        let (mut document, mut rows) = (Document::default(), self.rows()?);
        for part in &self.parts {
            let part_rows: Vec<_> = rows.extract_if(.., |row| row["repo"] == part.repo.as_str()).collect();
            document.append(layout(part, &part_rows));
        }
        Ok(document)
    }
}

fn plain_table(batch: &RecordBatch) -> Result<Document> {
    let formatters = batch.columns().iter().map(|column| durations::formatter(column));
    let formatters = formatters.collect::<Result<Vec<_>, _>>()?;
    let columns = batch.schema_ref().fields().iter().map(|field| {
        (field.name().as_str(), if field.data_type().is_numeric() { Style::Number } else { Style::Wrapped })
    });
    let rows = (0..batch.num_rows())
        .map(|row| formatters.iter().map(|column| column.value(row).to_string()).collect());
    let mut document = Document::default();
    document.table(columns, rows);
    Ok(document)
}
