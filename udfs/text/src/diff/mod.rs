//! Compares hunks with files and with each other.
//!
//! - A hunk's **before** image is its context and removed lines; its **after** image is its
//!   context and added lines.
//! - A **phrase** is two neighbouring words of a line with the punctuation between them. An edit is
//!   the phrases that it gains and loses, so it is still recognised when the rest of a line differs.

mod align;
mod blocks;
mod edited;
mod extraction;
mod file_edit;
mod hunk;
mod line;
mod nesting;
mod origin;
mod patch_id;
mod presence;
mod repaired;
mod symbol;
mod text;
mod trace;
mod unified;
mod vocabulary;

pub use blocks::BlockCounts;
pub use edited::edited_definitions;
pub use file_edit::FileEdit;
pub use hunk::{EditKind, Hunk, Side};
pub use line::distinctive_keys;
pub use origin::{LineTrail, follow_lines};
pub use patch_id::PatchId;
pub use presence::{Presence, State};
pub use repaired::{RepairedLine, repaired_lines};
pub use symbol::{definition_name, enclosing_definition};
pub use text::Text;
pub use trace::{TraceStep, trace};
pub use unified::{DiffHunk, read_diff};
