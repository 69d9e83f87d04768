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

pub use blame::{BlamedChange, blamed_changes};
pub use closing::{CLOSING_KEYWORDS, closed_issues};
pub use names::checked_names;
pub use references::{Reference, references};
pub use task::{TaskTerm, task_terms};
pub use terms::{Hit, Query, name_terms, push_terms, terms};

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a valid pattern")
}
