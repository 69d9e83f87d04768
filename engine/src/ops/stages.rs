//! Gets the stages of a plan: from a server's memory, or by running them.

use prlake_datasets::lake::RepoState;

use super::Plan;
use crate::answer::{rows, text};
use crate::script::{self, Digest, Held, Memory};
use crate::{Engine, Error, Result, session};

/// Any row of a stage `refuse_*` ends the op, if it `is_checked`.
pub(crate) async fn run_stages(
    engine: &Engine,
    (repo, state): (&str, &RepoState),
    sql: &str,
    plan: &Plan,
    is_checked: bool,
) -> Result<Vec<Held>> {
    let inspect = |stage: &Held| {
        let is_refusal = is_checked && stage.name.starts_with("refuse_");
        let refusals = if is_refusal { rows(&stage.batches())? } else { Vec::new() };
        refusals.first().map_or(Ok(()), |row| Err(Error::NotFound(text(row, "message").to_owned())))
    };
    let scope = scope(engine, repo, state);
    let memory = engine
        .shared
        .clone()
        .map(|shared| Memory::new(shared, scope.and([u8::from(plan.mirror.is_some())]), &plan.inputs));
    let memory = memory.transpose()?;
    if let Some(memory) = &memory
        && let Some(stages) = memory.recall_answer(sql).await
    {
        return stages.iter().try_for_each(inspect).map(|()| stages);
    }
    let ctx = session::context(session::op_config(), engine, &[(repo, state)]).await?;
    let mirror_functions = session::mirror_functions(plan.mirror.clone()).map(Into::into);
    for function in mirror_functions.into_iter().chain(plan.functions.iter().cloned()) {
        ctx.register_udf(function);
    }
    if plan.needs_graph {
        prlake_udfs::register_ancestry(&ctx, &session::shared_graph(engine, &ctx, scope).await?);
    }
    let stages = script::run(&ctx, sql, &plan.inputs, memory.as_ref(), inspect).await?;
    if let Some(memory) = &memory {
        memory
            .keep_answer(sql, stages.iter().filter(|stage| script::is_of_answer(&stage.name)).collect())
            .await?;
    }
    Ok(stages)
}

/// Stands for a repository's tables as the caller sees them. Each commit to a lake has its own writer.
fn scope(engine: &Engine, repo: &str, state: &RepoState) -> Digest {
    let granted =
        Digest::default().and(repo).and(&state.writer).and(engine.narrowing(repo).unwrap_or_default());
    state.tables.keys().fold(granted, Digest::and)
}
