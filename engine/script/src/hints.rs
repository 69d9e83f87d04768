//! Works out what is known of a stage before it is planned.

use std::collections::HashSet;
use std::sync::LazyLock;

use datafusion::logical_expr::ScalarUDFImpl;

use crate::inputs::Inputs;
use crate::script::Stage;
use crate::session::{MIRROR_FUNCTIONS, TableRows};
use crate::stage::{Hints, StageResult};

/// A plan for several threads takes longer to make than joining or counting this many rows on one.
const MAX_ROWS_FOR_ONE_THREAD: usize = 50_000;
/// The same where a row may be a hunk and a whole file, which take long to compare.
const MAX_TEXTS_FOR_ONE_THREAD: usize = 500;

/// Whether a function may read a long text for each row.
fn is_costly(function: &str) -> bool {
    static OWN: LazyLock<HashSet<String>> = LazyLock::new(|| {
        prlake_udfs::pure_functions().iter().map(|function| function.name().to_owned()).collect()
    });
    function.starts_with("regexp_") || MIRROR_FUNCTIONS.contains(&function) || OWN.contains(function)
}

pub(crate) fn hints(
    stage: &Stage,
    inputs: &Inputs,
    in_lake: &TableRows,
    done: &[Option<StageResult>],
) -> Hints {
    let stages =
        stage.inputs.iter().flat_map(|&at| &done[at]).map(|input| (input.name.as_str(), input.rows.count()));
    let supplied = inputs.tables.iter().map(|(name, rows)| (name.as_str(), rows.num_rows()));
    let tables =
        supplied.chain(in_lake.0.iter().copied()).filter(|(name, _)| stage.relations.contains(*name));
    let read: Vec<(&str, usize)> = stages.chain(tables).collect();
    let reads_texts = stage.functions.iter().any(|function| is_costly(function));
    let most_rows = if reads_texts { MAX_TEXTS_FOR_ONE_THREAD } else { MAX_ROWS_FOR_ONE_THREAD };
    Hints {
        time_limit: inputs.time_limits.iter().find(|limit| limit.0 == stage.name).map(|limit| limit.1),
        is_small: read.iter().map(|(_, rows)| rows).sum::<usize>() <= most_rows,
        empty_inputs: read
            .iter()
            .filter(|(_, rows)| *rows == 0)
            .map(|(name, _)| (*name).to_owned())
            .collect(),
        role: stage.role,
        is_explained: inputs.is_explained,
        plan_slot: None,
    }
}
