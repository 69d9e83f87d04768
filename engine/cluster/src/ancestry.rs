//! `is_ancestor` and `merge_base` on a cluster.
//!
//! Each call gains an argument that lists the files of `commits`, from which an executor builds the graph
//! once.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use datafusion::arrow::array::{ArrayRef, AsArray, BooleanArray, StringArray};
use datafusion::arrow::datatypes::DataType::{self, Boolean, Utf8};
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::Transformed;
use datafusion::common::{DFSchema, Result as DataFusionResult, ScalarValue, exec_datafusion_err, exec_err};
use datafusion::logical_expr::expr_rewriter::FunctionRewrite;
use datafusion::logical_expr::{ColumnarValue, Expr, ScalarUDF, Volatility, cast, create_udf, lit};
use prlake_datasets::lake::{Lake, RepoState};
use prlake_datasets::tables::{Commit, Row};
use prlake_error::{Error, Result};
use prlake_script::session;
use prlake_udfs::CommitGraph;
use serde::{Deserialize, Serialize};

use crate::lakes::Lakes;

type Kernel = fn(&CommitGraph, &StringArray, &StringArray) -> ArrayRef;

const FUNCTIONS: [(&str, DataType, Kernel); 2] = [
    ("is_ancestor", Boolean, |graph, a, b| {
        Arc::new(a.iter().zip(b).map(|(a, b)| graph.is_ancestor(a?, b?)).collect::<BooleanArray>())
    }),
    ("merge_base", Utf8, |graph, a, b| {
        Arc::new(a.iter().zip(b).map(|(a, b)| graph.merge_base(a?, b?)).collect::<StringArray>())
    }),
];

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct WithGraph {
    lake: PathBuf,
    repos: Vec<(String, RepoState)>,
}

impl WithGraph {
    pub fn new(lake: &Lake, repos: &[(&str, &RepoState)]) -> Self {
        let commits_of = |&(repo, state): &(&str, &RepoState)| {
            let mut commits_only = RepoState::default();
            commits_only.tables.insert(Commit::TABLE.name.into(), state.files(Commit::TABLE).to_vec());
            (repo.to_owned(), commits_only)
        };
        Self { lake: lake.root().to_owned(), repos: repos.iter().map(commits_of).collect() }
    }
}

impl FunctionRewrite for WithGraph {
    fn name(&self) -> &str {
        "with_graph"
    }

    fn rewrite(&self, expr: Expr, _: &DFSchema, _: &ConfigOptions) -> DataFusionResult<Transformed<Expr>> {
        let Expr::ScalarFunction(call) = &expr else { return Ok(Transformed::no(expr)) };
        let Some(at) =
            FUNCTIONS.iter().position(|function| function.0 == call.name() && call.args.len() == 2)
        else {
            return Ok(Transformed::no(expr));
        };
        let source = serde_json::to_string(self).map_err(|cause| exec_datafusion_err!("{cause}"))?;
        let arguments = call.args.iter().map(|id| cast(id.clone(), Utf8)).chain([lit(source)]);
        Ok(Transformed::yes(functions(None)[at].call(arguments.collect())))
    }
}

/// Without `lakes`, the functions can be planned but not called. They are volatile so that the planner never
/// evaluates them.
pub(super) fn functions(lakes: Option<Arc<Lakes>>) -> [ScalarUDF; 2] {
    let last: Arc<Mutex<(String, Arc<CommitGraph>)>> = Arc::default();
    FUNCTIONS.map(|(name, returns, kernel)| {
        let (lakes, last) = (lakes.clone(), last.clone());
        let call = move |values: &[ColumnarValue]| {
            let (Some(lakes), [ids @ .., ColumnarValue::Scalar(ScalarValue::Utf8(Some(source)))]) =
                (&lakes, values)
            else {
                return exec_err!("{name} was not given its graph");
            };
            let graph = tokio::task::block_in_place(|| {
                let mut last = last.lock().unwrap_or_else(PoisonError::into_inner);
                if last.0 != *source {
                    *last = (source.clone(), Arc::new(load(lakes, source)?));
                }
                Ok(last.1.clone())
            });
            let graph = graph.map_err(|cause: Error| exec_datafusion_err!("{cause}"))?;
            let arrays = ColumnarValue::values_to_arrays(ids)?;
            let answers = kernel(&graph, arrays[0].as_string(), arrays[1].as_string());
            if ids.iter().all(|id| matches!(id, ColumnarValue::Scalar(_))) {
                return ScalarValue::try_from_array(&answers, 0).map(ColumnarValue::Scalar);
            }
            Ok(ColumnarValue::Array(answers))
        };
        create_udf(&format!("{name}_in"), vec![Utf8; 3], returns, Volatility::Volatile, Arc::new(call))
    })
}

fn load(lakes: &Lakes, source: &str) -> Result<CommitGraph> {
    let WithGraph { lake, repos } =
        serde_json::from_str(source).map_err(|cause| Error::Sql(cause.to_string()))?;
    let runner = lakes.runner(&lake)?;
    lakes.wait_for(async move {
        let repos: Vec<_> = repos.iter().map(|(repo, state)| (repo.as_str(), state)).collect();
        session::load_graph(&runner.session(session::config(), &repos)?).await
    })
}
