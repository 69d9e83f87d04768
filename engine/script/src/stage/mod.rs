//! Runs one stage, and keeps its rows.

mod pruning;
mod result;
mod rows;

pub(crate) use result::Hints;
pub use result::{StagePlan, StageResult};
pub use rows::StageRows;
