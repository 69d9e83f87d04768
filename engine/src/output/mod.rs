//! Writes answers for people and for programs.

mod document;
pub(crate) mod layouts;
mod markdown;
mod records;
mod terminal;

use std::io::Write;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};
use serde_json::{Value, json};

pub use document::{Document, Style};
pub use prlake_udfs::markdown::printable;
pub use records::RecordWriter;
pub use terminal::Terminal;

use crate::{Answer, Error, Part, Result};

/// A way to write an answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Format {
    /// For a person at a terminal
    #[default]
    Table,
    /// The same, for a job summary or a comment
    #[value(alias = "md")]
    Markdown,
    /// Every row, with a header
    Csv,
    /// Every row, as one JSON object a line
    Jsonl,
    /// Every row, as a Parquet file
    Parquet,
    /// One object: every row, the verdict, and what could not be checked
    Json,
}

impl Format {
    /// Whether it holds rows alone, so that notes have to go elsewhere.
    pub fn is_records(self) -> bool {
        matches!(self, Self::Csv | Self::Jsonl | Self::Parquet)
    }
}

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

    /// The answer laid out for a person.
    pub fn document(&self) -> Result<Document> {
        let Some(layout) = self.layout else { return plain_table(&self.items) };
        let (mut document, mut rows) = (Document::default(), self.rows()?);
        for part in &self.parts {
            let own: Vec<_> = rows.extract_if(.., |row| row["repo"] == part.repo.as_str()).collect();
            document.append(layout(part, &own));
        }
        Ok(document)
    }
}

impl Part {
    /// The notes, and what could not be checked, as sentences.
    pub fn remarks(&self) -> Vec<String> {
        let skipped = self.skipped.iter().map(|skipped| {
            let why = match skipped.cause.as_str() {
                "no_mirror" => "the clone is no longer where it was ingested",
                "no_forge_data" => "git does not record them; run `prlake backfill-prs`",
                "forge_stale" => {
                    "GitHub was last read over a day before the newest change; run `prlake ingest`"
                }
                "tracker_unavailable" => "it could not be read; see `prlake status`",
                "no_token" => "GitHub was read without a token",
                "not_permitted" => "the token may not read them",
                "not_wanted" => "the setting github_builds is off",
                "unfinished" => "the last sync was cut; run `prlake ingest`",
                "diff_unread" => "their diffs were not read; ingest again without --since",
                "file_unreadable" => "a file is binary, too large, or absent from the clone",
                "trail_lost" => "a diff of the file was not read, or is older than --since",
                "no_repo" => "the repository was never ingested",
                "trunk_not_readable" => "the trunk may not be read",
                "not_granted" => "only some branches may be read",
                "not_indexed" => "the code is not indexed; ingest again",
                "not_ingested" => "only the clone has them",
                "no_title" => "the change has none; give --title",
                "no_paths" => "the change has no list of files",
                "paths_maybe_cut" => "the list of files is at the forge's cap",
                "paths_not_read" => "the change has more files than the setting rationale_files",
                "paths_at_row_ceiling" => "a file has as many rows as the setting rationale_file_rows",
                "rows_not_read" => "more rows have names to check than the setting rationale_rows",
                "links_not_read" => {
                    "the code index lacks a changed file, so rows attached through its symbols are missing"
                }
                "diff_cut" => "the diff is longer than the setting rationale_characters",
                "diff_malformed" => "a hunk miscounts its lines",
                "value_cut" => "the text of a row was too long to keep whole",
                "timeout" => "it took longer than its setting allows",
                "no_tracker" => "the lake has none; run `prlake backfill-prs` or `prlake tracker link`",
                "not_merged" => "the fix is not merged, so only its files count",
                "no_model" => "its model is not on this machine; `prlake embed` fetches it",
                "not_embedded" => {
                    "some candidates have no vector; run `prlake embed`, with --since for old ones"
                }
                "model_unreadable" => "its model could not be loaded; `prlake embed` says why",
                "not_configured" => "the setting rerank_url is empty",
                "endpoint_failed" => "the address in rerank_url did not answer, or refused",
                "malformed_reply" => "the model's reply was not a ranking",
                "unknown_candidate" => "the model named a candidate that it was not given",
                cause => cause,
            };
            format!("Not checked: {} ({why}).", skipped.leg.replace('_', " "))
        });
        self.notes.iter().cloned().chain(skipped).collect()
    }
}

fn plain_table(batch: &RecordBatch) -> Result<Document> {
    let options = FormatOptions::default().with_display_error(true);
    let formatters = batch.columns().iter().map(|column| ArrayFormatter::try_new(column, &options));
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
