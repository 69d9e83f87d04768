//! How each op's rows are laid out for a person.

mod branches;
mod builds;
mod evidence;
mod history;
mod markdown;
mod plan;
mod releases;
mod report;
mod search;
mod suspects;
mod values;

pub use branches::branches;
pub use builds::first_build;
pub use evidence::backport_gap;
pub use history::{blame_range, conventions, history, symbol_history};
pub use markdown::markdown;
pub use plan::{backport_plan, pick_script, pull_request_text};
pub use releases::{affected_releases, osv_record};
pub use report::{backport_gaps, every_backport, every_gap};
pub use search::search;
pub use suspects::{bisect_candidates, duplicate_check, pr_check};
