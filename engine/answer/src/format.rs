//! The formats of an answer.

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
