//! What a stage's rows are in the answer.

use serde::{Deserialize, Serialize};

/// A stage declares it as in `CREATE TEMP TABLE name WITH (role = 'notes') AS ...`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The op's rows. The final query has this role.
    #[serde(rename = "result")]
    Rows,
    /// Any row ends the op with its `message`. Its `code` is `not_found` or `bad_request`.
    Refusal,
    /// Any row ends the script, which cannot answer. The op then runs its next one.
    Miss,
    /// Sentences for the reader, in `note`.
    Notes,
    /// What could not be checked, in `leg` and `cause`.
    Skipped,
    /// How far the rows can be trusted, in `epistemic`.
    Epistemic,
    /// The op's conclusion, in `verdict`.
    Verdict,
    /// `pass` or `fail`, in `gate`.
    Gate,
    /// The size of the op's Markdown, in `tokens`.
    Tokens,
    /// Totals, in any columns.
    Summary,
    /// Rows that the op's own code adds to the answer.
    Extra,
    /// Rows that the op's own code may write to the lake. They are no part of the answer.
    Stored,
}
