//! What a script is given, beside the lake.

use std::time::Duration;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::ScalarUDF;
use prlake_datasets::git::Mirror;
use prlake_datasets::lake::RepoState;

/// What a script is given, beside the lake.
#[derive(Clone, Default)]
pub struct Inputs {
    /// The value of each `$name`.
    pub parameters: Vec<(String, ScalarValue)>,
    /// Tables that it may read.
    pub tables: Vec<(String, RecordBatch)>,
    /// Functions that only this script may call.
    pub functions: Vec<ScalarUDF>,
    /// The stages that the script can do without. One that takes longer has no rows.
    pub time_limits: Vec<(String, Duration)>,
    /// The clone, if the script may read it and it is still there.
    pub mirror: Option<Mirror>,
    /// Whether the script calls `is_ancestor` or `merge_base`.
    pub needs_graph: bool,
    /// Whether the stages' plans will be shown.
    pub is_explained: bool,
}

impl Inputs {
    /// Lets the script read the clone of a repository, if it is on this machine. `$has_mirror` says whether it is.
    pub fn open_mirror(&mut self, state: &RepoState) {
        self.mirror = Mirror::of_source(&state.source);
    }

    /// The parameters, and `$has_mirror`, which every script has.
    pub(crate) fn all_parameters(&self) -> impl Iterator<Item = (String, ScalarValue)> {
        self.parameters.iter().cloned().chain([("has_mirror".into(), self.mirror.is_some().into())])
    }
}
