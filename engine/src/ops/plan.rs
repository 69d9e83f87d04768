//! What an op hands to the engine.

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::common::ScalarValue;
use prlake_datasets::git::Mirror;
use prlake_datasets::lake::RepoState;
use prlake_datasets::tables::{Cell, Day};

use crate::Result;
use crate::answer::Layout;
use crate::settings::{Dismissal, Settings};

/// The repository that an op runs on.
pub struct Target<'a> {
    pub(crate) repo: &'a str,
    pub(crate) state: &'a RepoState,
    pub(crate) settings: Settings,
    pub(crate) dismissals: Vec<Dismissal>,
    /// Whether the op runs on every repository of the lake.
    pub(crate) is_one_of_all: bool,
}

/// A script with its inputs.
pub struct Plan {
    pub(crate) script: &'static str,
    pub(crate) layout: Layout,
    pub(crate) parameters: Vec<(&'static str, ScalarValue)>,
    pub(crate) tables: Vec<(&'static str, RecordBatch)>,
    /// The mirror for `trial_pick`, if the script calls it and the clone is still there.
    pub(crate) mirror: Option<Mirror>,
    /// The day under which to store the stage `report`.
    pub(crate) store_day: Option<Day>,
}

impl Plan {
    pub(crate) fn new(script: &'static str, layout: Layout) -> Self {
        Self { script, layout, parameters: Vec::new(), tables: Vec::new(), mirror: None, store_day: None }
    }

    /// Gives `$name` its value.
    pub(crate) fn bind<T: Cell>(mut self, name: &'static str, value: T) -> Result<Self> {
        self.parameters.push((name, ScalarValue::try_from_array(&column([value]), 0)?));
        Ok(self)
    }

    /// Gives `$name` an interval.
    pub(crate) fn bind_days(mut self, name: &'static str, days: u32) -> Self {
        // A century covers any history, and more would overflow a timestamp.
        self.parameters.push((name, ScalarValue::new_interval_mdn(0, days.min(36_500) as i32, 0)));
        self
    }

    /// Gives the script a table to read.
    pub(crate) fn with_table<const N: usize>(
        mut self,
        name: &'static str,
        columns: [(&str, ArrayRef); N],
    ) -> Result<Self> {
        self.tables.push((name, RecordBatch::try_from_iter(columns)?));
        Ok(self)
    }
}

pub(crate) fn column<T: Cell>(values: impl IntoIterator<Item = T>) -> ArrayRef {
    T::array(values.into_iter().collect::<Vec<_>>().iter().map(Some))
}

/// The word that stands for a variant of an enum.
pub(super) fn word(variant: impl serde::Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|value| Some(value.as_str()?.to_owned())).unwrap_or_default()
}
