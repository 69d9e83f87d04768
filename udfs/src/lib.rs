//! DataFusion functions for searching code, reading diffs and commit ancestry.
//!
//! Nothing here does I/O. [`register`] adds the functions that depend only on their arguments to
//! any session, and [`register_ancestry`] those that need a [`CommitGraph`].
//! The algorithms are in `prlake-text`, and their stable part is re-exported here.
//!
//! - A **hunk** is one `@@` section of a unified diff.
//! - An **ordinal** numbers a commit so that its parents come before it.
//! - A **reach** is the set of ordinals of a commit and its ancestors, as inclusive intervals.

mod function;
mod functions;
#[doc(hidden)]
pub mod stamp;

use datafusion::prelude::SessionContext;

pub use function::{Call, Function, Manual, list_of, text_list};
pub use functions::{SharedGraph, ancestry_functions, pure_functions};
pub use prlake_text::{
    Cell, CommitGraph, Day, FileClass, LineTokens, Reach, Timestamp, Version, record, token_count, tokens,
};

/// Ancestry without a walk: each commit is labelled with the intervals of ordinals that it reaches.
pub mod ancestry {
    pub use prlake_text::ancestry::{CommitGraph, Reach};
}

/// Compares hunks with files and with each other.
pub mod diff {
    pub use prlake_text::diff::{
        EditKind, Hunk, PatchId, Presence, Side, State, Text, definition_name, distinctive_keys,
        edited_definitions, enclosing_definition,
    };
}

/// Escapes user-written text, so that a terminal or Markdown shows it literally.
pub mod markdown {
    pub use prlake_text::markdown::{code_span, escape, longest_backticks, one_line, printable, unescape};
}

/// Splits text into the terms that searches match.
pub mod search {
    pub use prlake_text::search::{name_terms, push_terms, terms};
}

/// Adds every function that depends only on its arguments.
pub fn register(ctx: &SessionContext) {
    for function in pure_functions() {
        ctx.register_udf(function.into());
    }
}

/// Adds `is_ancestor` and `merge_base`. `graph` must be set before a query calls them.
pub fn register_ancestry(ctx: &SessionContext, graph: &SharedGraph) {
    for function in ancestry_functions(graph) {
        ctx.register_udf(function.into());
    }
}
