//! Plans a stage that has empty inputs. This is common: most stages handle arguments that were not given.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::Transformed;
use datafusion::execution::SessionState;
use datafusion::logical_expr::{EmptyRelation, LogicalPlan, TableType};
use datafusion::optimizer::Optimizer;
use datafusion::optimizer::propagate_empty_relation::PropagateEmptyRelation;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;

/// Gives the optimised plan too.
pub(super) async fn plan(
    state: &SessionState,
    logical: &LogicalPlan,
    empty_tables: &[String],
) -> Result<(LogicalPlan, Arc<dyn ExecutionPlan>)> {
    // DataFusion rejects its own rewrite of some unions that are left with one input.
    if !empty_tables.is_empty()
        && let Ok(optimized) = pruned(state, logical.clone(), empty_tables)
        && let Ok(plan) = physical(state, &optimized).await
    {
        return Ok((optimized, plan));
    }
    let optimized = state.optimize(logical)?;
    physical(state, &optimized).await.map(|plan| (optimized, plan))
}

pub(super) async fn physical(
    state: &SessionState,
    optimized: &LogicalPlan,
) -> Result<Arc<dyn ExecutionPlan>> {
    match optimized {
        LogicalPlan::EmptyRelation(EmptyRelation { produce_one_row: false, schema }) => {
            Ok(Arc::new(EmptyExec::new(schema.inner().clone())))
        }
        _ => state.query_planner().create_physical_plan(optimized, state).await,
    }
}

/// Drops what depends on an empty table before the optimizer spends its other rules on that.
fn pruned(state: &SessionState, plan: LogicalPlan, empty_tables: &[String]) -> Result<LogicalPlan> {
    let typed = state.analyzer().execute_and_check(plan, state.config_options(), |_, _| ())?;
    let emptied = typed.transform_up_with_subqueries(|node| match node {
        // The work table of a recursive CTE may have a stage's name.
        LogicalPlan::TableScan(scan)
            if scan.source.table_type() == TableType::Base
                && empty_tables.iter().any(|name| name == scan.table_name.table()) =>
        {
            let nothing = EmptyRelation { produce_one_row: false, schema: scan.projected_schema };
            Ok(Transformed::yes(LogicalPlan::EmptyRelation(nothing)))
        }
        other => Ok(Transformed::no(other)),
    })?;
    let pruning = Optimizer::with_rules(vec![Arc::new(PropagateEmptyRelation::new())]);
    match pruning.optimize(emptied.data, state, |_, _| ())? {
        nothing @ LogicalPlan::EmptyRelation(_) => Ok(nothing),
        rest => state.optimizer().optimize(rest, state, |_, _| ()),
    }
}
