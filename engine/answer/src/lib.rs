//! What an op or a query returns, and the formats in which it is written.
//!
//! - An [`Answer`] is rows, and a [`Part`] for each repository with what the op says about them.
//! - Its **envelope** is all of that as one JSON object.
//! - A [`Document`] is text for people. A [`Layout`] makes one from an op's rows.

mod answer;
mod columns;
mod compact;
mod document;
mod durations;
mod format;
mod json;
mod markdown;
mod records;
mod remarks;
mod rows;
mod terminal;
pub mod wording;
mod write;

pub use answer::{Answer, Epistemic, Layout, Part, Skipped};
pub use columns::type_name;
pub use document::{Document, Style};
pub use format::Format;
pub use records::RecordWriter;
pub use rows::{Row, column, rows, text};
pub use terminal::Terminal;
