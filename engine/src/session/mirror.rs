//! The functions of the history and review plans that read the mirror. With none, each gives null.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType::{Int64, Utf8View};
use datafusion::error::DataFusionError;
use prlake_datasets::git::Mirror;
use prlake_udfs::{Call, Cell, Function, Manual};

type Answer<T> = Option<prlake_datasets::Result<T>>;

fn function<T: Cell, const N: usize>(
    mirror: &Option<Arc<Mirror>>,
    (syntax, about): (&'static str, &'static str),
    arguments: [datafusion::arrow::datatypes::DataType; N],
    answer: fn(&Mirror, Call<'_>) -> Answer<T>,
) -> Function {
    let mirror = mirror.clone();
    Function::try_per_row(Manual { syntax, about, example: "" }, arguments, move |call| {
        let answer = mirror.as_deref().and_then(|mirror| answer(mirror, call));
        answer.transpose().map_err(|cause| DataFusionError::External(cause.into()))
    })
}

pub(crate) fn mirror_functions(mirror: Option<Mirror>) -> [Function; 5] {
    let shared = mirror.clone().map(Arc::new);
    [
        super::trial::trial_pick(mirror),
        function(
            &shared,
            ("blame_lines(sha, path, start_line, end_line)", "Who last wrote each run of the lines."),
            [Utf8View, Utf8View, Int64, Int64],
            |mirror, call| {
                let line = |at| usize::try_from(call.value::<i64>(at)?).ok();
                mirror.blame(call.text(0)?, call.text(1)?, line(2)?, line(3)?).transpose()
            },
        ),
        function(
            &shared,
            ("first_parents(revision)", "The commit that a name stands for, and its first parents."),
            [Utf8View],
            |mirror, call| Some(Ok(mirror.first_parents(call.text(0)?))),
        )
        .varying(),
        function(
            &shared,
            (
                "branch_diff(revision, base_sha)",
                "What a revision changes since it left the base, as a unified diff.",
            ),
            [Utf8View, Utf8View],
            |mirror, call| mirror.branch_diff(call.text(0)?, call.text(1)?).transpose(),
        )
        .varying(),
        function(
            &shared,
            ("branch_commits(revision, base_sha)", "The `sha` and `message` of those commits, newest first."),
            [Utf8View, Utf8View],
            |mirror, call| mirror.branch_commits(call.text(0)?, call.text(1)?).map(Ok),
        )
        .varying(),
    ]
}
