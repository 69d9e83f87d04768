//! What an op or a query returns.

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use prlake_error::Result;
use serde::{Deserialize, Serialize};

use crate::document::Document;
use crate::rows::{Row, rows};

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
    /// It rests on similarity or on patterns.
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

impl Skipped {
    /// Records that a part of the work was left out, and why.
    #[doc(hidden)]
    pub fn new(leg: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { leg: leg.into(), cause: cause.into() }
    }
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
    /// Whether its gate, or else its verdict, is `word`.
    #[doc(hidden)]
    pub fn ends_in(&self, word: &str) -> bool {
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
pub type Layout = fn(&Part, &[Row]) -> Document;

impl Answer {
    /// Rows that come from no op, or from several.
    #[doc(hidden)]
    pub fn of_rows(items: RecordBatch, parts: Vec<Part>, snapshot: u64) -> Self {
        Self { items, parts, snapshot, layout: None }
    }

    /// An op's answer for one repository.
    #[doc(hidden)]
    pub fn of_op(items: RecordBatch, part: Part, snapshot: u64, layout: Layout) -> Self {
        Self { items, parts: vec![part], snapshot, layout: Some(layout) }
    }

    /// One op's answers for several repositories, as one. There is at least one.
    #[doc(hidden)]
    pub fn joined(answers: Vec<Self>) -> Result<Self> {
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

    /// Whether it is an op's answer, and so has a layout of its own.
    #[doc(hidden)]
    pub fn is_of_op(&self) -> bool {
        self.layout.is_some()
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

    /// The weakest `epistemic` of any part.
    pub fn epistemic(&self) -> Epistemic {
        self.parts.iter().map(|part| part.epistemic).max().unwrap_or_default()
    }
}
