//! What an op or a query returns.

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::json::WriterBuilder;
use datafusion::arrow::json::writer::JsonArray;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::output::Document;
use crate::{Error, Result};

/// One row as a JSON object. Indexing it by a name that it lacks gives null.
pub type Row = Value;

/// How far an answer can be trusted, from most to least.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Epistemic {
    /// It follows from the records, with no estimate.
    #[default]
    Exact,
    /// What it lists is right, but there may be more.
    LowerBound,
    /// It rests on likeness or on patterns.
    Heuristic,
}

/// A part of the question that could not be checked.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Skipped {
    /// What was left out.
    pub leg: String,
    /// Why.
    pub cause: String,
}

/// What an op says about one repository, beside its rows.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Part {
    /// The repository.
    pub repo: String,
    /// The op's conclusion, if it draws one: `pass` or `fail` for a report, or that of a check or a rationale.
    pub verdict: Option<String>,
    /// How far the rows can be trusted.
    pub epistemic: Epistemic,
    /// Sentences for the reader.
    pub notes: Vec<String>,
    /// What could not be checked.
    pub skipped: Vec<Skipped>,
    /// Totals, if the op has any: for backports, a row per branch.
    pub summary: Vec<Row>,
    /// The `token_count` of the Markdown, for an op that writes it within a budget.
    pub tokens: Option<u64>,
    /// `pass` or `fail`, for a check that was asked to fail on a verdict.
    pub gate: Option<String>,
    /// For `duplicate_check`, the pull requests that may already address the draft.
    pub related_prs: Option<Vec<Row>>,
}

impl Part {
    /// Whether its gate gave this word.
    pub(crate) fn ends_in(&self, word: &str) -> bool {
        self.gate.as_deref().or(self.verdict.as_deref()) == Some(word)
    }
}

/// The rows of an op or a query, and what is known about them.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Answer {
    /// The rows. An op's first column is `repo`.
    pub items: RecordBatch,
    /// One for each run of an op on a repository.
    pub parts: Vec<Part>,
    /// The number of the lake's snapshot that was read.
    pub snapshot: u64,
    pub(crate) layout: Option<Layout>,
}

/// Lays one repository's rows out for a person.
pub(crate) type Layout = fn(&Part, &[Row]) -> Document;

impl Answer {
    /// One op's answers for several repositories, as one. There is at least one.
    pub(crate) fn joined(answers: Vec<Self>) -> Result<Self> {
        let (snapshot, layout) = (answers[0].snapshot, answers[0].layout);
        let items =
            concat_batches(answers[0].items.schema_ref(), answers.iter().map(|answer| &answer.items))?;
        Ok(Self {
            items,
            parts: answers.into_iter().flat_map(|answer| answer.parts).collect(),
            snapshot,
            layout,
        })
    }

    /// The items as JSON objects.
    pub fn rows(&self) -> Result<Vec<Row>> {
        rows(std::slice::from_ref(&self.items))
    }

    /// The verdict of any repository that calls for action, else the first.
    pub fn verdict(&self) -> Option<&str> {
        let verdicts = || self.parts.iter().filter_map(|part| part.verdict.as_deref());
        let mut urgent = ["fail", "duplicate_of", "related"].into_iter();
        urgent.find(|&word| verdicts().any(|verdict| verdict == word)).or_else(|| verdicts().next())
    }

    /// Whether a gate failed, so that a command exits with 1.
    pub fn is_failure(&self) -> bool {
        self.parts.iter().any(|part| part.ends_in("fail"))
    }

    /// The tokens of the answer as Markdown, for an op that has a budget. Its notes are not part of that.
    pub fn tokens(&self) -> Option<u64> {
        self.parts.iter().filter_map(|part| part.tokens).reduce(|a, b| a + b)
    }

    /// The least trust that any part deserves.
    pub fn epistemic(&self) -> Epistemic {
        self.parts.iter().map(|part| part.epistemic).max().unwrap_or_default()
    }
}

pub(crate) fn rows(batches: &[RecordBatch]) -> Result<Vec<Row>> {
    let mut writer = WriterBuilder::new().with_explicit_nulls(true).build::<_, JsonArray>(Vec::new());
    batches.iter().try_for_each(|batch| writer.write(batch))?;
    writer.finish()?;
    serde_json::from_slice(&writer.into_inner()).map_err(|cause| Error::Sql(cause.to_string()))
}

/// The text in a column of a row. Empty for null.
pub(crate) fn text<'a>(row: &'a Row, column: &str) -> &'a str {
    row[column].as_str().unwrap_or_default()
}
