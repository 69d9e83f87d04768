//! A DataFusion session over some of a lake's repositories. It can read nothing else.

mod decoded;
mod decoded_scan;
pub mod dialect;
mod graph;
mod mirror;
mod narrowed;
mod table;
mod trial;

use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::prelude::{SessionConfig, SessionContext};
use prlake_datasets::lake::{Lake, RepoState};
use prlake_datasets::tables;
use prlake_error::Result;
use prlake_udfs::{Manual, SharedGraph};

use crate::grant::Grant;
use crate::spill;
use narrowed::{NarrowedTable, Narrowing};
use table::LakeTable;

pub(crate) use decoded::DecodedFiles;
pub(crate) use decoded_scan::DecodedScan;
pub use graph::load_graph;
pub use mirror::mirror_functions;
pub(crate) use mirror::{MIRROR_FUNCTIONS, RefReads, recording_mirror_functions};

/// How many rows each of a session's tables of the lake has.
#[derive(Default)]
pub(crate) struct TableRows(pub Vec<(&'static str, usize)>);

/// The URL by which plans name a lake. It holds the location, so that a plan can be sent to a cluster.
fn url_of_lake(lake: &Lake) -> Result<ObjectStoreUrl> {
    let location: String = lake.to_string().bytes().map(|byte| format!("{byte:02x}")).collect();
    Ok(ObjectStoreUrl::parse(format!("lake://{location}"))?)
}

/// The location of the lake that a plan names by this URL.
pub fn lake_of_url(url: &url::Url) -> Option<std::path::PathBuf> {
    let hex = url.host_str().filter(|_| url.scheme() == "lake")?;
    let bytes = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok());
    Some(String::from_utf8(bytes.collect::<Option<_>>()?).ok()?.into())
}

/// The manual of each SQL function that prlake adds.
pub fn functions() -> Vec<Manual> {
    let all = prlake_udfs::pure_functions()
        .into_iter()
        .chain(prlake_udfs::ancestry_functions(&SharedGraph::default()));
    all.map(|function| function.manual()).collect()
}

/// The configuration for queries that people write.
pub fn config() -> SessionConfig {
    let mut config = SessionConfig::new().with_information_schema(true);
    let execution = &mut config.options_mut().execution;
    execution.time_zone = Some("UTC".into());
    // The check fails valid queries where the two planners disagree on whether a column can be null.
    execution.skip_physical_aggregate_schema_check = true;
    config
}

/// The configuration for ops. Their joins are written with the small side first, so reordering is off:
/// DataFusion cannot find that side from file sizes. Its keys then filter the Parquet scan of the other side.
pub fn op_config() -> SessionConfig {
    let mut config = config().with_repartition_joins(false);
    let options = config.options_mut();
    options.optimizer.join_reordering = false;
    options.optimizer.max_passes = 2;
    options.optimizer.enable_leaf_expression_pushdown = false;
    options.execution.parquet.pushdown_filters = true;
    config
}

pub(crate) fn context(
    mut config: SessionConfig,
    lake: &Lake,
    runtime: Arc<RuntimeEnv>,
    grant: Option<&Grant>,
    repos: &[(&str, &RepoState)],
    decoded: Option<&DecodedFiles>,
) -> Result<SessionContext> {
    let url = url_of_lake(lake)?;
    spill::fit(&mut config, &runtime);
    let rows =
        |table| repos.iter().flat_map(|(_, state)| state.files(table)).map(|file| file.rows as usize).sum();
    config.set_extension(Arc::new(TableRows(tables::all().map(|table| (table.name, rows(table))).collect())));
    let has_views = config.options().execution.parquet.schema_force_view_types;
    runtime.register_object_store(url.as_ref(), lake.reader()?);
    let (mut whole, mut narrowings) = (Vec::new(), Vec::new());
    for &repo in repos {
        let Some(pattern) = grant.and_then(|grant| grant.branch_pattern(repo.0)) else {
            whole.push(repo);
            continue;
        };
        let ctx = SessionContext::new_with_config_rt(op_config(), runtime.clone());
        for table in tables::all() {
            ctx.register_table(
                table.name,
                Arc::new(LakeTable::new(table, url.clone(), &[repo], has_views, decoded.cloned())),
            )?;
        }
        narrowings.push(Narrowing { ctx, pattern });
    }
    let ctx = SessionContext::new_with_config_rt(config, runtime);
    for table in tables::all() {
        let of = |repos| Arc::new(LakeTable::new(table, url.clone(), repos, has_views, decoded.cloned()));
        let query = if narrowings.is_empty() { None } else { narrowed::query(table) };
        let provider: Arc<dyn TableProvider> = match query {
            Some(query) => Arc::new(NarrowedTable { whole: of(&whole), query, repos: narrowings.clone() }),
            None => of(repos),
        };
        ctx.register_table(table.name, provider)?;
    }
    prlake_udfs::register(&ctx);
    Ok(ctx)
}
