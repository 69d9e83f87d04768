//! Starts each stage of a script as soon as the stages that it reads are done.

use std::sync::Arc;

use datafusion::common::runtime::JoinSet;
use datafusion::execution::FunctionRegistry;
use datafusion::prelude::SessionContext;
use prlake_error::{Error, Result};
use tracing::Instrument;

use crate::cache::RunCache;
use crate::guards::Guards;
use crate::hints::hints;
use crate::inputs::Inputs;
use crate::parameter::Parameter;
use crate::role::Role;
use crate::script::{Script, Stage};
use crate::session::TableRows;
use crate::stage::{Hints, StageResult};

/// Each task gives its stage's position and its rows.
type Running = JoinSet<(usize, Result<StageResult>)>;

/// Runs a script on the tables of any session, with no lake. Its stages stay in the session.
pub async fn run_in_session(ctx: &SessionContext, script: &str) -> Result<Vec<StageResult>> {
    run(ctx, script, &Inputs::default(), None, |_| Ok(())).await
}

/// Runs every stage that `cache` lacks, and returns all in the script's order, or else only a miss. `inspect` sees each
/// refusal, and may stop the run. It sees them in the script's order, so that the error does not depend on which ends first.
pub(crate) async fn run(
    ctx: &SessionContext,
    script: &str,
    inputs: &Inputs,
    cache: Option<&Arc<RunCache>>,
    inspect: impl Fn(&StageResult) -> Result<()>,
) -> Result<Vec<StageResult>> {
    let parameters: Vec<_> = inputs.all_parameters().collect();
    let is_aggregate = |name: &str| ctx.udaf(name).is_ok();
    let stages = Script::cached(script)?
        .stages_to_run(&Guards { parameters: &parameters, is_aggregate: &is_aggregate });
    for (name, value) in parameters {
        ctx.register_udf(Parameter::new(&name, value).into());
    }
    for (name, batch) in &inputs.tables {
        ctx.register_batch(name.as_str(), batch.clone())?;
    }
    let mut running = Running::new();
    let outcome = schedule(ctx, &stages, inputs, cache, inspect, &mut running).await;
    // DataFusion panics if the runtime ends under a query that is still running.
    running.shutdown().await;
    outcome
}

async fn schedule(
    ctx: &SessionContext,
    stages: &[Stage],
    inputs: &Inputs,
    cache: Option<&Arc<RunCache>>,
    inspect: impl Fn(&StageResult) -> Result<()>,
    running: &mut Running,
) -> Result<Vec<StageResult>> {
    let in_lake = ctx.copied_config().get_extension::<TableRows>().unwrap_or_default();
    let mut waiting: Vec<usize> = (0..stages.len()).collect();
    let mut done: Vec<Option<StageResult>> = stages.iter().map(|_| None).collect();
    let mut refusals = (0..stages.len()).filter(|&at| stages[at].role == Some(Role::Refusal)).peekable();
    loop {
        let is_ready = |&at: &usize| stages[at].inputs.iter().all(|&input| done[input].is_some());
        let (at, result) = if let Some(position) = waiting.iter().position(is_ready) {
            let at = waiting.remove(position);
            let stage = &stages[at];
            let key = cache.and_then(|cache| cache.key(ctx, stage, &done));
            let cached = if let Some(cache) = cache { cache.get(key).await } else { None };
            let Some(rows) = cached else {
                let mut hints = hints(stage, inputs, &in_lake, &done);
                hints.plan_slot = cache
                    .filter(|_| key.is_some())
                    .and_then(|cache| cache.plan_slot(stage, &done, &hints.empty_inputs));
                let work = start(ctx.clone(), stage, hints);
                let shared = cache.map(|cache| (cache.clone(), stage.clone()));
                let task = async move {
                    match shared {
                        Some((cache, stage)) => (at, cache.share(key, &stage, work).await),
                        None => (at, work.await),
                    }
                };
                running.spawn(task.in_current_span());
                continue;
            };
            tracing::debug!(stage = stage.name, rows = rows.count(), "took a stage from the cache");
            (at, StageResult::of(stage.name.clone(), stage.role, rows))
        } else if let Some(ended) = running.join_next().await {
            let (at, result) = ended?;
            if result.is_err() {
                // The mistake that a waiting refusal names may be the cause.
                refusals.by_ref().filter_map(|at| done[at].as_ref()).try_for_each(&inspect)?;
            }
            (at, result?)
        } else if waiting.is_empty() {
            return Ok(done.into_iter().flatten().collect());
        } else {
            let names: Vec<&str> = waiting.iter().map(|&at| stages[at].name.as_str()).collect();
            return Err(Error::Sql(format!("these stages wait for each other: {}", names.join(", "))));
        };
        if result.is_miss() {
            return Ok(vec![result]);
        }
        result.register(ctx)?;
        done[at] = Some(result);
        while let Some(refusal) = refusals.next_if(|&at| done[at].is_some()) {
            done[refusal].iter().try_for_each(&inspect)?;
        }
        for &input in stages[at].inputs.iter().filter(|&&input| stages[input].role.is_none()) {
            let mut readers = stages.iter().zip(&done).filter(|(reader, _)| reader.inputs.contains(&input));
            if readers.all(|(_, result)| result.is_some()) {
                done[input].iter_mut().for_each(|result| result.release(ctx));
            }
        }
    }
}

fn start(
    ctx: SessionContext,
    stage: &Stage,
    hints: Hints,
) -> impl Future<Output = Result<StageResult>> + use<> {
    let (name, query) = (stage.name.clone(), stage.query.clone());
    async move {
        let in_stage = |cause| format!("in the stage {name}: {cause}");
        StageResult::run(ctx.state(), name.clone(), query, hints).await.map_err(|error| match error {
            Error::Sql(cause) => Error::Sql(in_stage(cause)),
            Error::Internal { message, source } => Error::Internal { message: in_stage(message), source },
            other => other,
        })
    }
}
