//! Keeps a stage's plans, so that a server can run them on other rows. Planning is most of what a small stage costs.

use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::common::tree_node::{Transformed, TreeNodeRecursion};
use datafusion::common::{Result, TableReference, plan_datafusion_err};
use datafusion::datasource::empty::EmptyTable;
use datafusion::datasource::provider_as_source;
use datafusion::execution::SessionState;
use datafusion::logical_expr::{LogicalPlan, TableScan, TableType};
use datafusion::physical_plan::ExecutionPlan;
use moka::future::Cache;

use super::pruning;
use super::replay::{self, Replay, Replays};
use crate::digest::Digest;

/// The place of one plan in the server's cache. The key covers the query, its parameters, and the columns of its inputs.
pub(crate) struct PlanSlot {
    pub plans: Cache<Digest, Arc<KeptPlan>>,
    pub key: Digest,
}

/// An optimised plan without its tables, which hold one caller's rows.
#[derive(Debug)]
pub(crate) struct KeptPlan {
    logical: LogicalPlan,
    /// Each table that it scans, and which of its columns.
    scans: Vec<(TableReference, Option<Vec<usize>>)>,
    /// DataFusion cannot run the physical plan of a recursive query twice.
    is_recursive: bool,
    replays: Replays,
}

impl KeptPlan {
    pub(super) fn new(plan: LogicalPlan) -> Result<Self> {
        let (mut scans, mut is_recursive) = (Vec::new(), false);
        plan.apply_with_subqueries(|node| {
            is_recursive |= matches!(node, LogicalPlan::RecursiveQuery(_));
            scans.extend(scan_of(node).map(|scan| (scan.table_name.clone(), scan.projection.clone())));
            Ok(TreeNodeRecursion::Continue)
        })?;
        let logical = with_scans(plan, |scan| {
            Ok(TableScan {
                source: provider_as_source(Arc::new(EmptyTable::new(scan.source.schema()))),
                ..scan
            })
        })?;
        Ok(Self { logical, scans, is_recursive, replays: Replays::default() })
    }

    /// A physical plan on the tables of `state`. With a [`Replay`], it must run in that state's context.
    pub(super) async fn physical(
        &self,
        state: &mut SessionState,
        may_replay: bool,
    ) -> Result<(Arc<dyn ExecutionPlan>, Option<Replay<'_>>)> {
        let mut tables: Vec<Arc<dyn TableProvider>> = Vec::new();
        for (name, _) in &self.scans {
            let table = state.schema_for_ref(name.clone())?.table(name.table()).await?;
            tables.push(table.ok_or_else(|| plan_datafusion_err!("no table {name}"))?);
        }
        if may_replay && !self.is_recursive {
            let mut sources = Vec::new();
            for (table, (_, projection)) in tables.iter().zip(&self.scans) {
                sources.push(table.scan(state, projection.as_ref(), &[], None).await?);
            }
            if sources.iter().all(replay::is_in_memory) {
                let logical = |inputs: Vec<Arc<dyn TableProvider>>| {
                    with_scans(self.logical.clone(), |scan| {
                        let source = provider_as_source(inputs[self.position(&scan)?].clone());
                        Ok(TableScan { source, projection: None, ..scan })
                    })
                };
                let replay = self.replays.take(state, sources, logical).await?;
                return Ok((replay.fresh_plan()?, Some(replay)));
            }
        }
        let logical = with_scans(self.logical.clone(), |scan| {
            Ok(TableScan { source: provider_as_source(tables[self.position(&scan)?].clone()), ..scan })
        })?;
        Ok((pruning::physical(state, &logical).await?, None))
    }

    fn position(&self, scan: &TableScan) -> Result<usize> {
        let at = self.scans.iter().position(|own| (&own.0, &own.1) == (&scan.table_name, &scan.projection));
        at.ok_or_else(|| plan_datafusion_err!("no scan of {}", scan.table_name))
    }
}

/// Any scan but that of a recursive CTE's work table.
fn scan_of(node: &LogicalPlan) -> Option<&TableScan> {
    let LogicalPlan::TableScan(scan) = node else { return None };
    (scan.source.table_type() != TableType::Temporary).then_some(scan)
}

fn with_scans(plan: LogicalPlan, replace: impl Fn(TableScan) -> Result<TableScan>) -> Result<LogicalPlan> {
    let replaced = plan.transform_up_with_subqueries(|node| match scan_of(&node) {
        Some(scan) => Ok(Transformed::yes(LogicalPlan::TableScan(replace(scan.clone())?))),
        None => Ok(Transformed::no(node)),
    });
    Ok(replaced?.data)
}
