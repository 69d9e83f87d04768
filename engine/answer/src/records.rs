//! Writes rows alone, a batch at a time.

use std::io::Write;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, StringArray};
use arrow::compute::cast;
use arrow::csv;
use arrow::datatypes::{DataType, SchemaRef};
use arrow::json::writer::LineDelimited;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use prlake_error::{Error, Result};

use crate::columns::{distinct_schema, with_distinct_names};
use crate::json::to_json;
use crate::{Format, rows};

/// Writes CSV, JSON Lines or Parquet.
pub struct RecordWriter<W> {
    out: W,
    encoder: Encoder,
}

/// Each encodes into memory, so that a write error keeps its `io::ErrorKind`, such as a closed pipe.
enum Encoder {
    Csv,
    Jsonl,
    Parquet(Box<ArrowWriter<Vec<u8>>>),
}

impl<W: Write> RecordWriter<W> {
    /// Starts the output. A format that is not [`Format::is_records`] gives JSON Lines.
    pub fn new(format: Format, schema: SchemaRef, out: W) -> Result<Self> {
        let mut writer = Self { out, encoder: Encoder::Jsonl };
        if format == Format::Csv {
            writer.encoder = Encoder::Csv;
            writer.emit(&to_csv(&RecordBatch::new_empty(schema), true)?)?;
        } else if format == Format::Parquet {
            let properties =
                WriterProperties::builder().set_compression(Compression::ZSTD(Default::default()));
            let parquet =
                ArrowWriter::try_new(Vec::new(), distinct_schema(&schema), Some(properties.build()))
                    .map_err(unencodable)?;
            writer.encoder = Encoder::Parquet(Box::new(parquet));
        }
        Ok(writer)
    }

    /// Writes rows.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let bytes = match &mut self.encoder {
            Encoder::Csv => to_csv(batch, false)?,
            Encoder::Jsonl => to_json::<LineDelimited>(std::slice::from_ref(batch))?,
            Encoder::Parquet(writer) => {
                writer.write(&with_distinct_names(batch)?).map_err(unencodable)?;
                std::mem::take(writer.inner_mut())
            }
        };
        self.emit(&bytes)
    }

    /// Ends the output.
    pub fn finish(mut self) -> Result<()> {
        match std::mem::replace(&mut self.encoder, Encoder::Jsonl) {
            Encoder::Parquet(writer) => self.emit(&writer.into_inner().map_err(unencodable)?),
            _ => Ok(()),
        }
    }

    fn emit(&mut self, bytes: &[u8]) -> Result<()> {
        self.out.write_all(bytes).and_then(|()| self.out.flush()).map_err(Error::io("write the answer"))
    }
}

fn unencodable(cause: ParquetError) -> Error {
    Error::Sql(format!("these rows cannot be written as Parquet: {cause}"))
}

/// A spreadsheet would run a cell that starts like a formula.
fn escape_formula(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text.to_owned() }
}

fn csv_column(column: &ArrayRef) -> Result<ArrayRef> {
    Ok(match column.data_type() {
        DataType::Dictionary(_, values) => csv_column(&cast(column, values)?)?,
        kind if kind.is_nested() => {
            let values = rows(&[RecordBatch::try_from_iter([("value", column.clone())])?])?;
            let texts = values
                .iter()
                .map(|row| Some(&row["value"]).filter(|value| !value.is_null()).map(ToString::to_string));
            Arc::new(texts.collect::<StringArray>())
        }
        kind if kind.is_string() => {
            let texts = cast(column, &DataType::Utf8View)?;
            Arc::new(
                texts.as_string_view().iter().map(|text| text.map(escape_formula)).collect::<StringArray>(),
            )
        }
        _ => column.clone(),
    })
}

fn to_csv(batch: &RecordBatch, with_header: bool) -> Result<Vec<u8>> {
    let columns = batch.schema_ref().fields().iter().zip(batch.columns());
    let columns = columns.map(|(field, column)| Ok((escape_formula(field.name()), csv_column(column)?)));
    let mut writer = csv::WriterBuilder::new().with_header(with_header).build(Vec::new());
    writer.write(&RecordBatch::try_from_iter(columns.collect::<Result<Vec<_>>>()?)?)?;
    Ok(writer.into_inner())
}
