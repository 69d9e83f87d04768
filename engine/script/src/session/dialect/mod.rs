//! Makes the times and durations in users' SQL mean what they do in Postgres.
//!
//! The scripts of ops do not get this, since it adds to the planning of each stage.

mod aggregates;
mod function;
mod intervals;
mod parse_time;
mod pattern;
mod rewrite;
mod to_char;

use std::sync::Arc;

use datafusion::execution::FunctionRegistry;
use datafusion::logical_expr::ScalarUDF;
use datafusion::prelude::SessionContext;
use prlake_error::Result;

/// Adds the dialect to a session.
pub fn register(ctx: &SessionContext) -> Result<()> {
    ctx.register_udf(to_char::function());
    ctx.add_analyzer_rule(Arc::new(rewrite::TimeRewrites));
    let state = ctx.state_ref();
    let mut state = state.write();
    state.register_expr_planner(Arc::new(aggregates::StandIns))?;
    state.register_expr_planner(Arc::new(intervals::Arithmetic))?;
    Ok(())
}

/// The functions that the dialect puts in plans. An executor needs them to run those plans.
pub fn functions() -> [ScalarUDF; 5] {
    [
        to_char::function(),
        parse_time::function(),
        intervals::length(),
        intervals::multiply(),
        intervals::divide(),
    ]
}
