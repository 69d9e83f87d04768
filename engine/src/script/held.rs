//! One statement, and the rows that it gave.

use std::sync::Arc;
use std::time::{Duration, Instant};

use datafusion::arrow::array::{ArrayRef, AsArray, RecordBatch};
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::TableReference;
use datafusion::datasource::MemTable;
use datafusion::physical_plan::display::DisplayableExecutionPlan;
use datafusion::physical_plan::{ExecutionPlan, collect_partitioned};
use datafusion::prelude::SessionContext;
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{self, Query};

use super::{Digest, pruning};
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

    /// The same rows without the pages of text that they were picked from.
    pub(super) fn compacted(&self) -> Result<Self> {
        let own = |column: &ArrayRef| {
            column.as_string_view_opt().map_or(column.clone(), |texts| Arc::new(texts.gc()))
        };
        let batches = self
            .each()
            .map(|batch| RecordBatch::try_new(batch.schema(), batch.columns().iter().map(own).collect()));
        Ok(Self { partitions: vec![batches.collect::<Result<_, _>>()?], ..self.clone() })
    }

    pub fn rows(&self) -> usize {
        self.each().map(RecordBatch::num_rows).sum()
    }

    pub fn bytes(&self) -> usize {
        self.each().map(RecordBatch::get_array_memory_size).sum()
    }
}

/// What is known of a stage before it is planned. Planning is most of what a small one costs.
#[derive(Default)]
pub(super) struct Hints {
    pub time_limit: Option<Duration>,
    /// Whether it reads too few rows to gain from several threads.
    pub is_small: bool,
    pub empty_inputs: Vec<String>,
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
        Self::run_with(ctx, name, query, Hints::default()).await
    }

    pub(super) async fn run_with(
        ctx: SessionContext,
        name: String,
        query: Box<Query>,
        hints: Hints,
    ) -> Result<Self> {
        let (began, mut state) = (Instant::now(), ctx.state());
        if hints.is_small {
            state.config_mut().options_mut().execution.target_partitions = 1;
        }
        let statement = Statement::Statement(Box::new(ast::Statement::Query(query)));
        let logical = state.statement_to_plan(statement).await?;
        crate::query::refuse_writes(&logical)?;
        let plan = pruning::plan(&state, &logical, &hints.empty_inputs).await?;
        let planning = began.elapsed();
        let collected = collect_partitioned(plan.clone(), ctx.task_ctx());
        let in_time = match hints.time_limit {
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
        let table = MemTable::try_new(stored.schema.clone(), stored.partitions.clone())?;
        ctx.register_table(TableReference::bare(name.as_str()), Arc::new(table))?;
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
