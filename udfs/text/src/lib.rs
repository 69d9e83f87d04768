//! The algorithms behind prlake's SQL functions, as plain Rust: diffs, search terms, versions, file
//! classes, token counts and commit ancestry.
//!
//! Nothing here does I/O or uses DataFusion, so ingest and queries share the same code. This crate is
//! internal: `prlake-udfs` re-exports the part that is stable.
//!
//! - A **hunk** is one `@@` section of a unified diff.
//! - An **ordinal** numbers a commit so that its parents come before it.
//! - A **reach** is the set of ordinals of a commit and its ancestors, as inclusive intervals.
//! - A **cell** is a Rust value that can be stored in an Arrow column.

mod advisory;
pub mod ancestry;
mod bot;
mod cell;
pub mod decode;
pub mod dependencies;
pub mod diff;
mod file_class;
mod forge;
pub mod likelihood;
pub mod markdown;
mod rarity;
mod release_name;
pub mod search;
mod token_count;
mod version;

pub use advisory::{ADVISORY_ID, advisory_ids};
pub use ancestry::{CommitGraph, Reach};
// For `record!`, whose callers need not depend on Arrow.
#[doc(hidden)]
pub use arrow;
pub use bot::is_bot;
pub use cell::{Cell, Day, Timestamp};
pub use file_class::FileClass;
pub use forge::change_url;
pub use rarity::{rarity, tokens};
pub use release_name::{branch_for, package_name};
pub use token_count::{LineTokens, token_count};
pub use version::Version;
