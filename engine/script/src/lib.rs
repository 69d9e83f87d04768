//! Runs SQL scripts on a lake. It knows no op.
//!
//! - A **script** is constants, stages and one final query. `sql/README.md` describes the format.
//! - A **stage** is one query. It runs once, as soon as the stages that it reads are done.
//! - A stage's [`Role`] says what its rows are in the answer. The rows of a stage with none are freed
//!   when its last reader is done.
//! - A [`Grant`] is the repositories and branches that a caller may read. A session holds nothing else.
//!
//! [`Runner`] is the entry point.

mod cache;
mod digest;
mod grant;
mod guards;
mod hints;
mod inputs;
mod parameter;
mod read_only;
mod role;
mod runner;
mod schedule;
mod script;
pub mod session;
mod source;
pub mod spill;
mod stage;

pub use grant::Grant;
pub use inputs::Inputs;
pub use read_only::refuse_writes;
pub use role::Role;
pub use runner::{Refusals, Runner};
pub use schedule::run_in_session;
pub use script::{Script, Stage};
pub use source::{file_text, script_text};
pub use stage::{StagePlan, StageResult, StageRows};
