//! Loads the commit graph for `is_ancestor` and `merge_base`.

use datafusion::prelude::SessionContext;
use prlake_datasets::tables::Cell;
use prlake_udfs::{CommitGraph, SharedGraph};

use crate::script::Digest;
use crate::{Engine, Result};

/// The graph of `ctx`, which a server loads once for each `scope`.
pub(crate) async fn shared_graph(
    engine: &Engine,
    ctx: &SessionContext,
    scope: Digest,
) -> Result<SharedGraph> {
    let load = async || Result::<_>::Ok(SharedGraph::new(load_graph(ctx).await?.into()));
    let Some(shared) = &engine.shared else { return load().await };
    if let Some(known) = shared.graphs.get(&scope).await {
        return Ok(known);
    }
    let graph = load().await?;
    shared.graphs.insert(scope, graph.clone()).await;
    Ok(graph)
}

pub(crate) async fn load_graph(ctx: &SessionContext) -> Result<CommitGraph> {
    let mut graph = CommitGraph::default();
    for batch in ctx.sql("SELECT sha, parents FROM commits ORDER BY repo, ordinal").await?.collect().await? {
        for row in 0..batch.num_rows() {
            let sha = String::read(batch.column(0), row).unwrap_or_default();
            let parents = Vec::<String>::read(batch.column(1), row).unwrap_or_default();
            graph.push(&sha, parents.iter().map(String::as_str));
        }
    }
    Ok(graph)
}
