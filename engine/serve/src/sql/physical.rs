//! Runs a plan in steps that are small enough to cancel it between them.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Result, exec_err};
use datafusion::execution::{SendableRecordBatchStream, SessionState};
use datafusion::logical_expr::{ColumnarValue, Expr, LogicalPlan, Volatility, cast, create_udf};
use datafusion::physical_plan::coop::CooperativeExec;
use datafusion::physical_plan::{ExecutionPlan, execute_stream};

use super::bounded::while_planning;
use super::counted::{Budget, with_counted_expressions, with_counted_unnests};
use crate::abandoned::ABANDONED;
use crate::limits::written_bytes;

/// What the copies of one constant may take in a batch. The memory pool does not see them.
const CONSTANT_BYTES_PER_BATCH: usize = 16 << 20;

/// Optimizes a plan whose expressions are counted against `budget`.
pub(super) fn optimize(
    state: &SessionState,
    plan: &LogicalPlan,
    budget: &Arc<Budget>,
) -> Result<LogicalPlan> {
    let counted = with_counted_expressions(plan.clone(), budget, false)?;
    while_planning(|| state.optimize(&counted))
}

/// No batch has more than `batch_rows`.
pub(super) async fn start(
    mut state: SessionState,
    plan: &LogicalPlan,
    memory_bytes: usize,
    batch_rows: usize,
) -> Result<SendableRecordBatchStream> {
    let budget = Budget::new(&state.runtime_env().memory_pool, memory_bytes, batch_rows);
    let plan = with_counted_unnests(with_stoppable_joins(optimize(&state, plan, &budget)?)?, &budget)?;
    let rows = (CONSTANT_BYTES_PER_BATCH / largest_constant(&plan)?).clamp(1, batch_rows);
    *state.config_mut() = state.config().clone().with_batch_size(rows);
    let physical = state.query_planner().create_physical_plan(&plan, &state).await?;
    execute_stream(yielding(physical)?, state.task_ctx())
}

fn largest_constant(plan: &LogicalPlan) -> Result<usize> {
    let mut largest = 1;
    plan.apply_with_subqueries(|node| {
        node.apply_expressions(|expr| {
            expr.apply(|expr| {
                if let Expr::Literal(value, _) = expr {
                    largest = largest.max(written_bytes(&value.to_array()?));
                }
                Ok(TreeNodeRecursion::Continue)
            })
        })
    })?;
    Ok(largest)
}

/// A join whose condition is never true compares all its pairs without giving a row, and so without
/// yielding. Its condition is the only place from which to stop it.
fn with_stoppable_joins(plan: LogicalPlan) -> Result<LogicalPlan> {
    if matches!(plan, LogicalPlan::Explain(_)) {
        return Ok(plan);
    }
    let abandoned = ABANDONED.try_with(Clone::clone).unwrap_or_default();
    let pass = move |values: &[ColumnarValue]| match values {
        [value] if !abandoned.is_cancelled() => Ok(value.clone()),
        _ => exec_err!("the query was cancelled"),
    };
    let boolean = DataType::Boolean;
    let check =
        create_udf("unless_cancelled", vec![boolean.clone()], boolean, Volatility::Volatile, Arc::new(pass));
    let checked = plan.transform_up_with_subqueries(|node| match node {
        LogicalPlan::Join(mut join) if join.filter.is_some() => {
            join.filter = join.filter.map(|condition| check.call(vec![cast(condition, DataType::Boolean)]));
            Ok(Transformed::yes(LogicalPlan::Join(join)))
        }
        other => Ok(Transformed::no(other)),
    });
    Ok(checked?.data)
}

/// DataFusion yields only where it reads a table, and these may give rows for hours between two reads.
fn yielding(plan: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
    let wrapped = plan.transform_up(|node| {
        Ok(if ["Join", "Recursive", "Unnest"].iter().any(|kind| node.name().contains(kind)) {
            Transformed::yes(Arc::new(CooperativeExec::new(node)) as _)
        } else {
            Transformed::no(node)
        })
    });
    Ok(wrapped?.data)
}
