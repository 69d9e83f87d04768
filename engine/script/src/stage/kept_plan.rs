//! Keeps a stage's optimised plan, so that a server can run it on other rows. That is about half the cost of planning.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNodeRecursion};
use datafusion::common::{Result, plan_datafusion_err};
use datafusion::datasource::empty::EmptyTable;
use datafusion::datasource::provider_as_source;
use datafusion::execution::SessionState;
use datafusion::logical_expr::{LogicalPlan, TableScan, TableSource, TableType};
use moka::future::Cache;

use crate::digest::Digest;

/// The place of one plan in the server's cache. The key covers the query, its parameters, and the columns of its inputs.
pub(crate) struct KeptPlan {
    pub plans: Cache<Digest, Arc<LogicalPlan>>,
    pub key: Digest,
}

impl KeptPlan {
    /// The plan, on the tables of this session.
    pub(super) async fn get(&self, state: &SessionState) -> Result<Option<LogicalPlan>> {
        let Some(plan) = self.plans.get(&self.key).await else { return Ok(None) };
        let mut names = Vec::new();
        plan.apply_with_subqueries(|node| {
            names.extend(scan_of(node).map(|scan| scan.table_name.clone()));
            Ok(TreeNodeRecursion::Continue)
        })?;
        let mut sources = HashMap::new();
        for name in names {
            let table = state.schema_for_ref(name.clone())?.table(name.table()).await?;
            sources.extend(table.map(|table| (name, provider_as_source(table))));
        }
        let source = |scan: &TableScan| {
            sources
                .get(&scan.table_name)
                .cloned()
                .ok_or_else(|| plan_datafusion_err!("no table {}", scan.table_name))
        };
        with_sources((*plan).clone(), source).map(Some)
    }

    /// Keeps the plan without its tables, which hold one caller's rows.
    pub(super) async fn put(&self, plan: LogicalPlan) -> Result<()> {
        let bare = with_sources(plan, |scan| {
            Ok(provider_as_source(Arc::new(EmptyTable::new(scan.source.schema()))))
        })?;
        self.plans.insert(self.key, Arc::new(bare)).await;
        Ok(())
    }
}

/// Any scan but that of a recursive CTE's work table.
fn scan_of(node: &LogicalPlan) -> Option<&TableScan> {
    let LogicalPlan::TableScan(scan) = node else { return None };
    (scan.source.table_type() != TableType::Temporary).then_some(scan)
}

fn with_sources(
    plan: LogicalPlan,
    source: impl Fn(&TableScan) -> Result<Arc<dyn TableSource>>,
) -> Result<LogicalPlan> {
    let replaced = plan.transform_up_with_subqueries(|node| match scan_of(&node) {
        Some(scan) => {
            Ok(Transformed::yes(LogicalPlan::TableScan(TableScan { source: source(scan)?, ..scan.clone() })))
        }
        None => Ok(Transformed::no(node)),
    });
    Ok(replaced?.data)
}
