//! Physical plans that run again on other rows.
//!
//! Such a plan knows nothing of its inputs but their columns and partitions, and finds their rows in the context that it
//! runs in. It has no dynamic filters, since those keep the keys of one run. So it suits only inputs that are in memory.

use std::sync::{Arc, Mutex, PoisonError};

use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::TableProvider;
use datafusion::catalog::streaming::StreamingTable;
use datafusion::common::{Result, internal_datafusion_err};
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::datasource::source::DataSourceExec;
use datafusion::execution::{SendableRecordBatchStream, SessionState, TaskContext};
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::execution_plan::reset_plan_states;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::PartitionStream;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use futures::stream;

use super::pruning;
use crate::session::DecodedScan;

/// Some operators add to their metrics in each run, so a plan is not kept for ever.
const MAX_RUNS: usize = 1000;
const MAX_IDLE_PLANS: usize = 8;

/// The scans of one run.
struct Sources(Vec<Arc<dyn ExecutionPlan>>);

pub(super) fn is_in_memory(scan: &Arc<dyn ExecutionPlan>) -> bool {
    let source = scan.downcast_ref::<DataSourceExec>().map(DataSourceExec::data_source);
    scan.is::<EmptyExec>()
        || source.is_some_and(|source| source.is::<MemorySourceConfig>() || source.is::<DecodedScan>())
}

/// The physical plans of one logical plan that are not running.
#[derive(Debug, Default)]
pub(super) struct Replays(Mutex<Vec<Template>>);

#[derive(Debug)]
struct Template {
    /// The partitions of each input, and then the number of threads.
    partitions: Vec<usize>,
    plan: Arc<dyn ExecutionPlan>,
    runs: usize,
}

/// A plan that one caller has to itself, since its copies share the results of its subqueries.
pub(super) struct Replay<'a> {
    template: Template,
    owner: &'a Replays,
}

impl Replays {
    /// Puts `sources` into `state`, and takes a plan that reads them. A new one is made from `logical` on stand-ins.
    pub async fn take(
        &self,
        state: &mut SessionState,
        sources: Vec<Arc<dyn ExecutionPlan>>,
        logical: impl FnOnce(Vec<Arc<dyn TableProvider>>) -> Result<LogicalPlan>,
    ) -> Result<Replay<'_>> {
        let counts = sources.iter().map(|source| source.output_partitioning().partition_count());
        let partitions: Vec<usize> = counts.chain([state.config().target_partitions()]).collect();
        let idle = {
            let mut idle = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            idle.iter().position(|idle| idle.partitions == partitions).map(|at| idle.remove(at))
        };
        let template = match idle {
            Some(template) => template,
            None => {
                let logical = logical(sources.iter().enumerate().map(stand_in).collect::<Result<_>>()?)?;
                let optimizer = &mut state.config_mut().options_mut().optimizer;
                optimizer.enable_join_dynamic_filter_pushdown = false;
                optimizer.enable_topk_dynamic_filter_pushdown = false;
                optimizer.enable_aggregate_dynamic_filter_pushdown = false;
                // With no count of rows, even a single row would be dealt out to the threads.
                optimizer.enable_round_robin_repartition = false;
                Template { partitions, plan: pruning::physical(state, &logical).await?, runs: 0 }
            }
        };
        state.config_mut().set_extension(Arc::new(Sources(sources)));
        Ok(Replay { template, owner: self })
    }
}

impl Replay<'_> {
    pub fn fresh_plan(&self) -> Result<Arc<dyn ExecutionPlan>> {
        reset_plan_states(self.template.plan.clone())
    }

    /// Call it only after a run that ended well. The tasks of another may still be at work.
    pub fn give_back(mut self) {
        self.template.runs += 1;
        let mut idle = self.owner.0.lock().unwrap_or_else(PoisonError::into_inner);
        if self.template.runs < MAX_RUNS {
            idle.insert(0, self.template);
            idle.truncate(MAX_IDLE_PLANS);
        }
    }
}

fn stand_in((source, scan): (usize, &Arc<dyn ExecutionPlan>)) -> Result<Arc<dyn TableProvider>> {
    let part = |partition| -> Arc<dyn PartitionStream> {
        Arc::new(Input { schema: scan.schema(), source, partition })
    };
    let partitions = (0..scan.output_partitioning().partition_count()).map(part).collect();
    Ok(Arc::new(StreamingTable::try_new(scan.schema(), partitions)?))
}

/// One partition of one of the [`Sources`].
#[derive(Debug)]
struct Input {
    schema: SchemaRef,
    source: usize,
    partition: usize,
}

impl PartitionStream for Input {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, task: Arc<TaskContext>) -> SendableRecordBatchStream {
        let sources = task.session_config().get_extension::<Sources>();
        let sources = sources.ok_or_else(|| internal_datafusion_err!("a kept plan ran without its inputs"));
        sources.and_then(|sources| sources.0[self.source].execute(self.partition, task)).unwrap_or_else(
            |error| Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), stream::iter([Err(error)]))),
        )
    }
}
