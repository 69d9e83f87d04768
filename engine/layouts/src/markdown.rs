//! The ops that write their own Markdown.

use prlake_answer::{Document, Part, Row, text};

/// The Markdown that the op wrote itself, in its column `markdown`.
pub fn markdown(_: &Part, rows: &[Row]) -> Document {
    let mut document = Document::default();
    document.verbatim(rows.iter().map(|row| text(row, "markdown")).collect());
    document
}
