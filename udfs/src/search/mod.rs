//! Reads what a task, bug report or decision says about code.
//!
//! - A **term** is the stem of a word, or two neighbouring stems. Identifiers are split into their
//!   words, so `maxRetries`, `max_retries` and `--max-retries` have the same terms.
//! - A **reference** is a stack frame, a path or a name.

mod blame;
mod closing;
mod frames;
mod names;
mod references;
mod task;
mod terms;

pub(crate) use blame::blamed_changes;
pub(crate) use closing::closed_issues;
pub(crate) use names::checked_names;
pub(crate) use references::references;
pub(crate) use task::task_terms;
pub(crate) use terms::{Hit, Query};
pub use terms::{name_terms, push_terms, terms};

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a valid pattern")
}
