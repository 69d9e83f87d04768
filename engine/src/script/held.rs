//! One statement, and the rows that it gave.

use std::sync::Arc;
use std::time::{Duration, Instant};

use datafusion::arrow::array::RecordBatch;
use datafusion::common::TableReference;
use datafusion::execution::SessionState;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::display::DisplayableExecutionPlan;
use datafusion::prelude::SessionContext;
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{self, Query};

use super::{Stored, pruning};
use crate::Result;
use crate::spill::{self, SecondTries};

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

/// What is known of a stage before it is planned. Planning is most of what a small one costs.
#[derive(Default)]
pub(super) struct Hints {
    pub time_limit: Option<Duration>,
    /// Whether it reads too few rows to gain from several threads.
    pub is_small: bool,
    pub empty_inputs: Vec<String>,
    /// Whether the engine reads its rows, so that they have to be in memory.
    pub is_read: bool,
    /// A plan that has run still holds its hash tables, so it is kept only to be shown.
    pub is_explained: bool,
}

/// A statement that has run.
pub(crate) struct Held {
    pub name: String,
    pub stored: Stored,
    /// Whether it ran out of time, and so has no rows.
    pub is_late: bool,
    plan: Option<Arc<dyn ExecutionPlan>>,
    planning: Duration,
    running: Duration,
}

impl Held {
    /// Rows that are already known.
    pub fn of(name: String, stored: Stored) -> Self {
        let (planning, running) = Default::default();
        Self { name, stored, is_late: false, plan: None, planning, running }
    }

    /// Runs `query`, and keeps its rows in `ctx` as the table `name`.
    pub async fn run(ctx: &SessionContext, name: String, query: Box<Query>) -> Result<()> {
        Self::run_with(ctx.state(), name, query, Hints::default()).await?.register(ctx)
    }

    pub(super) async fn run_with(
        mut state: SessionState,
        name: String,
        query: Box<Query>,
        hints: Hints,
    ) -> Result<Self> {
        let began = Instant::now();
        if hints.is_small {
            state.config_mut().options_mut().execution.target_partitions = 1;
        }
        let statement = Statement::Statement(Box::new(ast::Statement::Query(query)));
        let logical = state.statement_to_plan(statement).await?;
        crate::query::refuse_writes(&logical)?;
        let may_spill = !hints.is_read && state.config().get_extension::<SecondTries>().is_some();
        let (name, logical, hints) = (&name, &logical, &hints);
        let attempt = |state: SessionState| async move {
            let plan = pruning::plan(&state, logical, &hints.empty_inputs).await?;
            let planning = began.elapsed();
            let collected = Stored::collect(plan.clone(), state.task_ctx(), may_spill);
            let in_time = match hints.time_limit {
                Some(limit) if limit.is_zero() => None,
                Some(limit) => tokio::time::timeout(limit, collected).await.ok(),
                None => Some(collected.await),
            };
            let is_late = in_time.is_none();
            let stored = in_time.transpose()?.unwrap_or_else(|| Stored::of(plan.schema(), Vec::new()));
            let (plan, running) = (hints.is_explained.then_some(plan), began.elapsed() - planning);
            Ok(Self { name: name.clone(), stored, is_late, plan, planning, running })
        };
        Ok(spill::with_second_try(state, attempt).await?)
    }

    pub(super) fn register(&self, ctx: &SessionContext) -> Result<()> {
        Ok(ctx.register_table(TableReference::bare(self.name.as_str()), self.stored.table()?).map(drop)?)
    }

    pub(super) fn release(&mut self, ctx: &SessionContext) {
        ctx.deregister_table(TableReference::bare(self.name.as_str())).ok();
        self.stored.clear();
    }

    pub fn batches(&self) -> Vec<RecordBatch> {
        self.stored.each().cloned().collect()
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
