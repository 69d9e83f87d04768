//! Runs one stage, and keeps its rows.

mod kept_plan;
mod pruning;
mod replay;
mod result;
mod rows;

pub(crate) use kept_plan::{KeptPlan, PlanSlot};
pub(crate) use result::Hints;
pub use result::{StagePlan, StageResult};
pub use rows::StageRows;
