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
use futures::future::OptionFuture;
use prlake_error::Result;

use super::kept_plan::{KeptPlan, PlanSlot};
use super::pruning;
use super::replay::Replay;
use super::rows::StageRows;
use crate::read_only::refuse_writes;
use crate::role::Role;
use crate::spill::{self, Retries};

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
pub(crate) struct Hints {
    pub time_limit: Option<Duration>,
    /// Whether it reads too few rows to gain from several threads.
    pub is_small: bool,
    pub empty_inputs: Vec<String>,
    /// The rows of a stage with a role have to stay in memory.
    pub role: Option<Role>,
    /// A plan that has run still holds its hash tables, so it is kept only to be shown.
    pub is_explained: bool,
    /// Set on a server, unless the plan would hold one of this run's own functions.
    pub plan_slot: Option<PlanSlot>,
}

/// A statement that has run.
pub struct StageResult {
    /// The stage's name.
    pub name: String,
    /// What its rows are in the answer.
    pub role: Option<Role>,
    /// Its rows. Unless it has a role, they are gone when the script ends.
    pub rows: StageRows,
    /// Whether it ran out of time, and so has no rows.
    pub timed_out: bool,
    plan: Option<Arc<dyn ExecutionPlan>>,
    planning: Duration,
    running: Duration,
}

impl StageResult {
    /// Rows that are already known.
    pub fn of(name: String, role: Option<Role>, rows: StageRows) -> Self {
        let (planning, running) = Default::default();
        Self { name, role, rows, timed_out: false, plan: None, planning, running }
    }

    /// Runs `query`, and keeps its rows in `ctx` as the table `name`.
    pub async fn create_table(ctx: &SessionContext, name: String, query: Box<Query>) -> Result<()> {
        Self::run(ctx.state(), name, query.into(), Hints::default()).await?.register(ctx)
    }

    pub(crate) async fn run(
        mut state: SessionState,
        name: String,
        query: Arc<Query>,
        hints: Hints,
    ) -> Result<Self> {
        let began = Instant::now();
        if hints.is_small {
            state.config_mut().options_mut().execution.target_partitions = 1;
        }
        let slot = hints.plan_slot.as_ref();
        if let Some(kept) = OptionFuture::from(slot.map(|slot| slot.plans.get(&slot.key))).await.flatten() {
            let (plan, replay) = kept.physical(&mut state, !hints.is_explained).await?;
            let result = Self::execute(&state, &name, plan, &hints, began).await?;
            replay.filter(|_| !result.timed_out).into_iter().for_each(Replay::give_back);
            return Ok(result);
        }
        let query = ast::Statement::Query(Box::new((*query).clone()));
        let logical = state.statement_to_plan(Statement::Statement(Box::new(query))).await?;
        refuse_writes(&logical)?;
        let (name, logical, hints) = (&name, &logical, &hints);
        let attempt = |state: SessionState| async move {
            let (optimized, plan) = pruning::plan(&state, logical, &hints.empty_inputs).await?;
            if let Some(slot) = slot {
                slot.plans.insert(slot.key, Arc::new(KeptPlan::new(optimized)?)).await;
            }
            Self::execute(&state, name, plan, hints, began).await
        };
        Ok(spill::retry_with_less_memory(state, attempt).await?)
    }

    async fn execute(
        state: &SessionState,
        name: &str,
        plan: Arc<dyn ExecutionPlan>,
        hints: &Hints,
        began: Instant,
    ) -> datafusion::common::Result<Self> {
        let planning = began.elapsed();
        let may_spill = hints.role.is_none() && state.config().get_extension::<Retries>().is_some();
        let collected = StageRows::collect(plan.clone(), state.task_ctx(), may_spill);
        let in_time = match hints.time_limit {
            Some(limit) if limit.is_zero() => None,
            Some(limit) => tokio::time::timeout(limit, collected).await.ok(),
            None => Some(collected.await),
        };
        let timed_out = in_time.is_none();
        let rows = in_time.transpose()?.unwrap_or_else(|| StageRows::of(plan.schema(), Vec::new()));
        let (plan, running) = (hints.is_explained.then_some(plan), began.elapsed() - planning);
        tracing::debug!(stage = name, rows = rows.count(), ?planning, ?running, timed_out, "ran a stage");
        Ok(Self { name: name.to_owned(), role: hints.role, rows, timed_out, plan, planning, running })
    }

    pub(crate) fn register(&self, ctx: &SessionContext) -> Result<()> {
        Ok(ctx.register_table(TableReference::bare(self.name.as_str()), self.rows.table()?).map(drop)?)
    }

    pub(crate) fn release(&mut self, ctx: &SessionContext) {
        ctx.deregister_table(TableReference::bare(self.name.as_str())).ok();
        self.rows.clear();
    }

    /// Whether it says that its script cannot answer.
    pub fn is_miss(&self) -> bool {
        self.role == Some(Role::Miss) && self.rows.count() > 0
    }

    /// Its rows.
    pub fn batches(&self) -> Vec<RecordBatch> {
        self.rows.batches().cloned().collect()
    }

    /// How it ran, with the rows and time of each operator if `with_metrics`.
    pub fn explain(&self, with_metrics: bool) -> StagePlan {
        let display =
            if with_metrics { DisplayableExecutionPlan::with_metrics } else { DisplayableExecutionPlan::new };
        let plan = self.plan.as_ref().map(|plan| display(plan.as_ref()).indent(false).to_string());
        StagePlan {
            stage: self.name.clone(),
            plan: plan.unwrap_or_else(|| "Held from an earlier question\n".into()),
            rows: self.rows.count(),
            planning: self.planning,
            running: self.running,
        }
    }
}
