//! Runs an op's script. Each stage runs once, as soon as the stages that it reads are done.

mod digest;
mod held;
mod memory;
mod parameter;
mod pruning;
mod stage;
mod stored;

use std::path::Path;
use std::time::Duration;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::ScalarValue;
use datafusion::common::runtime::JoinSet;
use datafusion::prelude::SessionContext;
use prlake_datasets::tables;

pub(crate) use digest::Digest;
pub(crate) use held::Held;
pub use held::StagePlan;
pub(crate) use memory::Memory;
pub(crate) use stored::Stored;

use crate::{Error, Result};
use held::Hints;
use parameter::Parameter;
use stage::Stage;

/// The name of a script's last statement, which gives the op's rows.
pub(crate) const RESULT: &str = "result";
/// The name of the stage that `--store` writes.
pub(crate) const REPORT: &str = "report";
/// A row may be a hunk and a whole file, which take long to compare.
const MOST_ROWS_FOR_ONE_THREAD: usize = 500;

/// What a script is given, beside the lake.
#[derive(Default)]
pub(crate) struct Inputs {
    pub parameters: Vec<(String, ScalarValue)>,
    pub tables: Vec<(String, RecordBatch)>,
    /// The stages that the script can do without. One that takes longer has no rows.
    pub time_limits: Vec<(String, Duration)>,
    /// Whether the stages' plans will be shown.
    pub is_explained: bool,
}

/// Whether a stage has a meaning by its name. `ops::run` says which.
pub(crate) fn is_of_answer(stage: &str) -> bool {
    let kinds = [RESULT, "refuse", "notes", "skipped", "epistemic", "verdict", "gate", "tokens", "summary"];
    stage == "related_prs" || stage.split('_').next().is_some_and(|kind| kinds.contains(&kind))
}

/// Whether a stage's rows outlast the script. Any other's go once its readers have run.
pub(crate) fn is_read(stage: &str) -> bool {
    stage == REPORT || is_of_answer(stage)
}

/// The text of a script, from `folder` where it has the file and else as embedded.
pub(crate) fn text(path: &str, folder: Option<&Path>) -> Result<String> {
    let read = |path: &str| {
        let own = folder.and_then(|folder| std::fs::read_to_string(folder.join(path)).ok());
        own.or_else(|| prlake_sql::file(path).map(str::to_owned))
    };
    prlake_sql::script(path, &read).map_err(|missing| Error::Sql(format!("there is no SQL file {missing}")))
}

type Running = JoinSet<(usize, Option<Digest>, Result<Held>)>;

/// Runs every stage that `memory` lacks, and returns all in the script's order. `inspect` sees each
/// as it ends, and may stop the run.
pub(crate) async fn run(
    ctx: &SessionContext,
    script: &str,
    inputs: &Inputs,
    memory: Option<&Memory>,
    inspect: impl Fn(&Held) -> Result<()>,
) -> Result<Vec<Held>> {
    for (name, value) in &inputs.parameters {
        ctx.register_udf(Parameter::new(name, value.clone()).into());
    }
    for (name, batch) in &inputs.tables {
        ctx.register_batch(name.as_str(), batch.clone())?;
    }
    let mut running = Running::new();
    let outcome = schedule(ctx, &stage::stages(script)?, inputs, memory, inspect, &mut running).await;
    // DataFusion panics if the runtime ends under a query that is still running.
    running.shutdown().await;
    outcome
}

async fn schedule(
    ctx: &SessionContext,
    stages: &[Stage],
    inputs: &Inputs,
    memory: Option<&Memory>,
    inspect: impl Fn(&Held) -> Result<()>,
    running: &mut Running,
) -> Result<Vec<Held>> {
    let mut waiting: Vec<usize> = (0..stages.len()).collect();
    let mut done: Vec<Option<Held>> = stages.iter().map(|_| None).collect();
    loop {
        let is_ready = |&at: &usize| stages[at].inputs.iter().all(|&input| done[input].is_some());
        let (at, held) = if let Some(place) = waiting.iter().position(is_ready) {
            let at = waiting.remove(place);
            let key = memory.and_then(|memory| memory.key(ctx, &stages[at], &done));
            let known = if let Some(memory) = memory { memory.recall(key).await } else { None };
            let Some(stored) = known else {
                let work = start(ctx.clone(), &stages[at], hints(&stages[at], inputs, &done));
                running.spawn(async move { (at, key, work.await) });
                continue;
            };
            (at, Held::of(stages[at].name.clone(), stored))
        } else if let Some(ended) = running.join_next().await {
            let (at, key, held) = ended?;
            let mut held = held?;
            if let Some(memory) = memory {
                memory.keep(key, &mut held).await?;
            }
            (at, held)
        } else {
            return Ok(done.into_iter().flatten().collect());
        };
        inspect(&held)?;
        held.register(ctx)?;
        done[at] = Some(held);
        for &input in stages[at].inputs.iter().filter(|&&input| !is_read(&stages[input].name)) {
            let mut readers = stages.iter().zip(&done).filter(|(reader, _)| reader.inputs.contains(&input));
            if readers.all(|(_, held)| held.is_some()) {
                done[input].iter_mut().for_each(|held| held.release(ctx));
            }
        }
    }
}

fn hints(stage: &Stage, inputs: &Inputs, done: &[Option<Held>]) -> Hints {
    let read = || stage.inputs.iter().flat_map(|&at| &done[at]);
    let reads_lake = tables::all().any(|table| stage.names.contains(table.name));
    Hints {
        time_limit: inputs.time_limits.iter().find(|limit| limit.0 == stage.name).map(|limit| limit.1),
        is_small: !reads_lake
            && read().map(|held| held.stored.rows()).sum::<usize>() <= MOST_ROWS_FOR_ONE_THREAD,
        empty_inputs: read().filter(|held| held.stored.rows() == 0).map(|held| held.name.clone()).collect(),
        is_read: is_read(&stage.name),
        is_explained: inputs.is_explained,
    }
}

fn start(ctx: SessionContext, stage: &Stage, hints: Hints) -> impl Future<Output = Result<Held>> + use<> {
    let (name, query) = (stage.name.clone(), stage.query.clone());
    async move {
        Held::run_with(ctx.state(), name.clone(), query, hints).await.map_err(|error| match error {
            Error::Sql(cause) => Error::Sql(format!("in the stage {name}: {cause}")),
            other => other,
        })
    }
}
