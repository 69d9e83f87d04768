//! The functions that read the clone. With no clone, each gives null.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use datafusion::arrow::datatypes::DataType::{self, Int64, Utf8View};
use datafusion::error::DataFusionError;
use prlake_datasets::git::{Candidate, Mirror};
use prlake_udfs::{Call, Cell, Function, Manual};

/// The names of [`mirror_functions`].
pub(crate) const MIRROR_FUNCTIONS: [&str; 7] = [
    "trial_pick",
    "pick_conflicts",
    "plan_picks",
    "blame_lines",
    "first_parents",
    "branch_diff",
    "branch_commits",
];

/// The functions that have resolved a revision in one run. A branch can move while the lake stays as it
/// is, so the stages that call them are not cached.
#[derive(Clone, Default)]
pub(crate) struct RefReads(Arc<Mutex<BTreeSet<String>>>);

impl RefReads {
    pub fn by_any_of(&self, functions: &BTreeSet<String>) -> bool {
        !self.0.lock().unwrap_or_else(PoisonError::into_inner).is_disjoint(functions)
    }

    /// The revision in a call's first argument.
    fn revision<'a>(&self, function: &str, call: Call<'a>) -> Option<&'a str> {
        call.text(0).inspect(|_| {
            _ = self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(function.to_owned())
        })
    }
}

fn function<T: Cell, const N: usize>(
    mirror: &Option<Arc<Mirror>>,
    (syntax, about): (&'static str, &'static str),
    arguments: [DataType; N],
    answer: impl Fn(&Mirror, Call<'_>) -> Option<prlake_datasets::Result<T>> + Send + Sync + 'static,
) -> Function {
    let mirror = mirror.clone();
    Function::try_per_row(Manual { syntax, about, example: "" }, arguments, move |call| {
        let answer = mirror.as_deref().and_then(|mirror| answer(mirror, call));
        answer.transpose().map_err(|cause| DataFusionError::External(cause.into()))
    })
}

/// The functions that read the clone.
pub fn mirror_functions(mirror: Option<Mirror>) -> [Function; 7] {
    recording_mirror_functions(mirror, &RefReads::default())
}

pub(crate) fn recording_mirror_functions(mirror: Option<Mirror>, reads: &RefReads) -> [Function; 7] {
    let shared = mirror.clone().map(Arc::new);
    let [parents, diff, commits] = [(); 3].map(|()| reads.clone());
    [
        super::trial::trial_pick(mirror.clone()),
        super::trial::pick_conflicts(mirror),
        function(
            &shared,
            (
                "plan_picks(tip_sha, changes, most_needed)",
                "Cherry-picks the fixes among `changes` in sequence, in memory, each with the earlier changes that it needs.",
            ),
            [Utf8View, Vec::<Candidate>::data_type(), Int64],
            |mirror, call| {
                let most_needed = usize::try_from(call.value::<i64>(2)?).ok()?;
                mirror.plan_picks(call.text(0)?, &call.value::<Vec<Candidate>>(1)?, most_needed).map(Ok)
            },
        ),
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
            move |mirror, call| Some(Ok(mirror.first_parents(parents.revision("first_parents", call)?))),
        ),
        function(
            &shared,
            (
                "branch_diff(revision, base_sha)",
                "What a revision changes since it left the base, as a unified diff.",
            ),
            [Utf8View, Utf8View],
            move |mirror, call| {
                mirror.branch_diff(diff.revision("branch_diff", call)?, call.text(1)?).transpose()
            },
        ),
        function(
            &shared,
            ("branch_commits(revision, base_sha)", "The `sha` and `message` of those commits, newest first."),
            [Utf8View, Utf8View],
            move |mirror, call| {
                mirror.branch_commits(commits.revision("branch_commits", call)?, call.text(1)?).map(Ok)
            },
        ),
    ]
}
