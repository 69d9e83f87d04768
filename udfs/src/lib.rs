//! DataFusion functions for searching code, reading diffs and commit ancestry.
//!
//! Nothing here does I/O. [`register`] adds the functions that depend only on their arguments to
//! any session, and [`register_ancestry`] those that need a [`CommitGraph`].
//!
//! - A **hunk** is one `@@` section of a unified diff.
//! - An **ordinal** numbers a commit so that its parents come before it.
//! - A **reach** is the set of ordinals of a commit and its ancestors, as inclusive intervals.

pub mod ancestry;
mod cell;
pub mod diff;
mod file_class;
mod function;
mod functions;
pub mod markdown;
mod rarity;
pub mod search;
mod token_count;
mod version;

use datafusion::prelude::SessionContext;

pub use ancestry::{CommitGraph, Reach};
pub use cell::{Cell, Day, Timestamp};
pub use file_class::FileClass;
pub use function::{Call, Function, Manual, list_of, text_list};
pub use functions::{SharedGraph, ancestry_functions, pure_functions};
pub use rarity::tokens;
pub use token_count::{LineTokens, token_count};
pub use version::Version;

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
