//! Loads the commit graph for `is_ancestor` and `merge_base`.

use datafusion::prelude::SessionContext;
use prlake_datasets::tables::Cell;
use prlake_error::Result;
use prlake_udfs::CommitGraph;

/// The graph of the table `commits`.
pub async fn load_graph(ctx: &SessionContext) -> Result<CommitGraph> {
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
