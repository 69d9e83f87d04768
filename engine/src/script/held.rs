//! One statement, and the rows that it gave.

use std::sync::Arc;
use std::time::{Duration, Instant};

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::{TableReference, ToDFSchema};
use datafusion::datasource::{MemTable, TableProvider, ViewTable};
use datafusion::logical_expr::{EmptyRelation, LogicalPlan};
use datafusion::physical_plan::display::DisplayableExecutionPlan;
use datafusion::physical_plan::{ExecutionPlan, collect_partitioned};
use datafusion::prelude::SessionContext;
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{self, Query};

use super::Digest;
use crate::Result;

/// How one stage of an op ran.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct StagePlan {
    /// The stage's name in the script. The last is `result`.
    pub stage: String,
    /// Its physical plan.
    pub plan: String,
    /// How many rows it gave.
    pub rows: usize,
    /// How long it took to plan.
    pub planning: Duration,
    /// How long it took to run, perhaps beside other stages.
    pub running: Duration,
}

/// The rows of a statement.
#[derive(Debug, Clone)]
pub(crate) struct Stored {
    pub schema: SchemaRef,
    partitions: Vec<Vec<RecordBatch>>,
    /// What later stages know these rows by. Only a server sets it.
    pub(super) digest: Digest,
}

impl Stored {
    pub(super) fn each(&self) -> impl Iterator<Item = &RecordBatch> {
        self.partitions.iter().flatten()
    }

    /// The optimizer knows an empty relation, and then plans nothing of what depends on it.
    fn table(&self) -> Result<Arc<dyn TableProvider>> {
        if self.rows() > 0 {
            return Ok(Arc::new(MemTable::try_new(self.schema.clone(), self.partitions.clone())?));
        }
        let nothing =
            EmptyRelation { produce_one_row: false, schema: self.schema.clone().to_dfschema_ref()? };
        Ok(Arc::new(ViewTable::new(LogicalPlan::EmptyRelation(nothing), None)))
    }

    pub fn rows(&self) -> usize {
        self.each().map(RecordBatch::num_rows).sum()
    }

    pub fn bytes(&self) -> usize {
        self.each().map(RecordBatch::get_array_memory_size).sum()
    }
}

/// A statement that has run.
pub(crate) struct Held {
    pub name: String,
    pub stored: Stored,
    /// Whether it ran out of time, and so has no rows.
    pub is_late: bool,
    /// `None` if an earlier question computed the rows.
    plan: Option<Arc<dyn ExecutionPlan>>,
    planning: Duration,
    running: Duration,
}

impl Held {
    /// Runs `query`, and keeps its rows in `ctx` as the table `name`.
    pub async fn run(ctx: SessionContext, name: String, query: Box<Query>) -> Result<Self> {
        Self::run_within(ctx, name, query, None).await
    }

    pub(super) async fn run_within(
        ctx: SessionContext,
        name: String,
        query: Box<Query>,
        limit: Option<Duration>,
    ) -> Result<Self> {
        let (began, state) = (Instant::now(), ctx.state());
        let statement = Statement::Statement(Box::new(ast::Statement::Query(query)));
        let logical = state.statement_to_plan(statement).await?;
        crate::query::refuse_writes(&logical)?;
        let plan = state.create_physical_plan(&logical).await?;
        let planning = began.elapsed();
        let collected = collect_partitioned(plan.clone(), ctx.task_ctx());
        let in_time = match limit {
            Some(limit) if limit.is_zero() => None,
            Some(limit) => tokio::time::timeout(limit, collected).await.ok(),
            None => Some(collected.await),
        };
        let is_late = in_time.is_none();
        let mut partitions = in_time.transpose()?.unwrap_or_default();
        partitions.retain(|batches| !batches.is_empty());
        if partitions.is_empty() {
            partitions.push(Vec::new());
        }
        let stored = Stored { schema: plan.schema(), partitions, digest: Digest::default() };
        let running = began.elapsed() - planning;
        Ok(Self { is_late, plan: Some(plan), planning, running, ..Self::again(&ctx, name, stored)? })
    }

    /// Keeps rows that are already known in `ctx`.
    pub(super) fn again(ctx: &SessionContext, name: String, stored: Stored) -> Result<Self> {
        ctx.register_table(TableReference::bare(name.as_str()), stored.table()?)?;
        let (planning, running) = Default::default();
        Ok(Self { name, stored, is_late: false, plan: None, planning, running })
    }

    pub fn batches(&self) -> Vec<RecordBatch> {
        self.stored.partitions.concat()
    }

    pub fn explain(&self, with_metrics: bool) -> StagePlan {
        let display =
            if with_metrics { DisplayableExecutionPlan::with_metrics } else { DisplayableExecutionPlan::new };
        let plan = self.plan.as_ref().map(|plan| display(plan.as_ref()).indent(false).to_string());
        StagePlan {
            stage: self.name.clone(),
            plan: plan.unwrap_or_else(|| "Held from an earlier question\n".into()),
            rows: self.stored.rows(),
            planning: self.planning,
            running: self.running,
        }
    }
}
