//! What an op hands to the engine.

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::ScalarUDF;
use prlake_datasets::git::Mirror;
use prlake_datasets::lake::RepoState;
use prlake_datasets::tables::{Cell, Day};

use crate::answer::Layout;
use crate::output::layouts;
use crate::script::Inputs;
use crate::settings::{Dismissal, Settings};
use crate::{Result, Skipped};

/// The repository that an op runs on.
#[derive(Clone)]
pub struct Target<'a> {
    pub(crate) repo: &'a str,
    pub(crate) state: &'a RepoState,
    pub(crate) settings: Settings,
    pub(crate) dismissals: Vec<Dismissal>,
    /// Whether the op runs on every repository of the lake.
    pub(crate) is_one_of_all: bool,
    /// Whether some branches are hidden from the caller.
    pub(crate) is_narrowed: bool,
    /// Whether the plans of its stages will be shown.
    pub(crate) is_explained: bool,
}

/// A script with its inputs.
pub struct Plan {
    pub(crate) script: &'static str,
    pub(crate) layout: Layout,
    pub(crate) inputs: Inputs,
    /// The functions that only this script may call.
    pub(crate) functions: Vec<ScalarUDF>,
    /// The mirror, if the script reads it and the clone is still there.
    pub(crate) mirror: Option<Mirror>,
    /// Whether the script calls `is_ancestor`.
    pub(crate) needs_graph: bool,
    /// The sources that are known to fall short before the script runs.
    pub(crate) skipped: Vec<Skipped>,
    /// The day under which to store the stage `report`.
    pub(crate) store_day: Option<Day>,
}

impl Plan {
    pub(crate) const HAS_MIRROR: &str = "has_mirror";

    pub(crate) fn new(script: &'static str, layout: Layout) -> Self {
        let (inputs, functions, skipped) = Default::default();
        Self { script, layout, inputs, functions, skipped, mirror: None, needs_graph: false, store_day: None }
    }

    /// A script that writes the answer itself, in a column `markdown`, and counts its tokens.
    pub(crate) fn of_markdown(script: &'static str) -> Self {
        // Loading the vocabulary takes as long as the first stages, so it starts now.
        std::thread::spawn(|| prlake_udfs::token_count(""));
        Self::new(script, layouts::markdown)
    }

    /// Lets the script read the clone, and gives `$has_mirror` its value. A clone has every branch.
    pub(crate) fn with_mirror(self, target: &Target<'_>) -> Result<Self> {
        self.with_mirror_of(Some(target.state).filter(|_| !target.is_narrowed))
    }

    pub(crate) fn with_mirror_of(mut self, state: Option<&RepoState>) -> Result<Self> {
        let open = |git_dir| Mirror::open(git_dir).ok().filter(|mirror| mirror.git_dir() == git_dir);
        self.mirror = state.and_then(|state| open(state.source.mirror.as_path()));
        let has_mirror = self.mirror.is_some();
        self.bind(Self::HAS_MIRROR, has_mirror)
    }

    /// Gives `$name` its value.
    pub(crate) fn bind<T: Cell>(mut self, name: &'static str, value: T) -> Result<Self> {
        self.inputs.parameters.push((name.into(), ScalarValue::try_from_array(&column([value]), 0)?));
        Ok(self)
    }

    /// Gives `$name` an interval.
    pub(crate) fn bind_days(mut self, name: &'static str, days: u32) -> Self {
        // A century covers any history, and more would overflow a timestamp.
        self.inputs
            .parameters
            .push((name.into(), ScalarValue::new_interval_mdn(0, days.min(36_500) as i32, 0)));
        self
    }

    /// Gives the script a table to read.
    pub(crate) fn with_table<const N: usize>(
        mut self,
        name: &'static str,
        columns: [(&str, ArrayRef); N],
    ) -> Result<Self> {
        self.inputs.tables.push((name.into(), RecordBatch::try_from_iter(columns)?));
        Ok(self)
    }
}

pub(crate) fn column<T: Cell>(values: impl IntoIterator<Item = T>) -> ArrayRef {
    T::array(values.into_iter().collect::<Vec<_>>().iter().map(Some))
}

/// The word that stands for a variant of an enum.
pub(crate) fn word(variant: impl serde::Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|value| Some(value.as_str()?.to_owned())).unwrap_or_default()
}

/// A path as the tables spell it.
pub(crate) fn repo_path(path: &str) -> String {
    path.split('/').filter(|part| !["", "."].contains(part)).collect::<Vec<_>>().join("/")
}

/// An issue's number or key as the plans compare it.
pub(crate) fn issue_key(issue: &str) -> String {
    issue.trim().trim_start_matches(['#', '!']).to_uppercase()
}

/// The parts as lines of one text, and whether it lost its middle. Of a long one, 100,000 characters
/// at each end are read: a report opens it, and a log ends in its trace.
pub(super) fn both_ends<'a>(parts: impl Iterator<Item = &'a String>) -> (String, bool) {
    const END_CHARACTERS: usize = 100_000;
    let mut text = parts.map(String::as_str).collect::<Vec<_>>().join("\n");
    let mut starts = text.char_indices().map(|(at, _)| at);
    let middle = starts.nth(END_CHARACTERS).zip(starts.nth_back(END_CHARACTERS - 1));
    if let Some((start, end)) = middle {
        text.replace_range(start..end, "\n");
    }
    (text, middle.is_some())
}

/// How many rows a ranking lists. Evidence is gathered for each, so 0 means 200 and not all.
pub(super) fn row_limit(limit: u32) -> i64 {
    if limit == 0 { 200 } else { limit.into() }
}
