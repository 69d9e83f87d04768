//! Keeps SQL from writing.

use datafusion::execution::context::SQLOptions;
use datafusion::logical_expr::LogicalPlan;
use prlake_error::{Error, Result};

/// Fails for a plan that would change a table or write a file.
pub fn refuse_writes(plan: &LogicalPlan) -> Result<()> {
    SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).verify_plan(plan).map_err(|_| {
        Error::Sql("SQL only reads the lake; keep rows with CREATE TEMP TABLE name AS query, or save them with --format".into())
    })
}
