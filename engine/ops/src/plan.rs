//! What an op hands to the engine.

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::common::ScalarValue;
use prlake_answer::{Layout, Part, Skipped, column};
use prlake_datasets::lake::{RepoState, Writer};
use prlake_datasets::tables::{Branch, Cell, Row};
use prlake_error::Result;
use prlake_layouts as layouts;
use prlake_script::Inputs;
use prlake_settings::{Dismissal, Settings, Sources};

use crate::ledger::LedgerScript;
use crate::outputs::Outputs;

/// The arguments of an op. Only prlake implements it.
pub trait Op: Send + Sync {
    /// Refuses arguments that do not go together.
    fn check(&self) -> Result<()>;

    /// The script and the values of its parameters.
    #[doc(hidden)]
    fn plan(&self, target: &Target<'_>) -> Result<Plan>;
}

/// The repository that an op runs on.
#[derive(Clone)]
pub struct Target<'a> {
    /// Its name.
    pub repo: &'a str,
    /// What the lake has of it.
    pub state: &'a RepoState,
    /// Its settings.
    pub settings: Settings,
    /// Its dismissals.
    pub dismissals: Vec<Dismissal>,
    /// Where those came from, for the settings that only the user may give.
    pub sources: &'a Sources,
    /// Whether the op runs on every repository of the lake.
    pub is_one_of_all: bool,
    /// Whether some branches are hidden from the caller.
    pub is_narrowed: bool,
}

impl Target<'_> {
    /// Whether the lake has another of its branches than the trunk, granted or not.
    pub(crate) fn has_release_branches(&self) -> bool {
        self.state.files(Branch::TABLE).iter().map(|file| file.rows).sum::<u64>() > 1
    }

    /// The ingested branch that `remote/branch` stands for. Any other name is left as it is.
    pub(crate) fn branch(&self, name: impl AsRef<str>) -> String {
        let name = name.as_ref();
        self.state.source.branch_aliases.get(name).map_or(name, String::as_str).to_owned()
    }

    /// Widens a regular expression for branches to those that it matches as `remote/branch`.
    pub(crate) fn branch_pattern(&self, pattern: String) -> String {
        let Ok(regex) = regex::Regex::new(&pattern) else { return pattern };
        let remote =
            |alias: &str| format!("^{}/", regex::escape(alias.split('/').next().unwrap_or_default()));
        let aliases = self.state.source.branch_aliases.iter();
        let named = aliases.filter(|(alias, _)| pattern.contains(&remote(alias)) && regex.is_match(alias));
        named.fold(pattern.clone(), |wider, (_, branch)| format!("{wider}|^{}$", regex::escape(branch)))
    }
}

/// A change to one repository of the lake.
pub type LakeEdit = Box<dyn FnOnce(&mut Writer) -> Result<()> + Send>;
pub(crate) type Store = Box<dyn Fn(&Outputs) -> Result<LakeEdit> + Send + Sync>;

/// A script with its inputs, and what to do with its outputs.
pub struct Plan {
    /// The path of the script in `sql/`.
    pub script: &'static str,
    /// Scripts that give the same answer from the ledger, the quickest first. Each is tried in turn, and `script` last.
    pub ledger_scripts: Vec<LedgerScript>,
    /// How its rows are laid out for a person.
    pub layout: Layout,
    /// What it is given.
    pub inputs: Inputs,
    /// The sources that are known to be incomplete before the script runs.
    pub skipped: Vec<Skipped>,
    /// Adds the stages with the role `extra` to the answer.
    pub add_extras: fn(&Outputs, &mut Part) -> Result<()>,
    /// Set if the op writes the stages with the role `stored` to the lake.
    pub store: Option<Store>,
}

impl Plan {
    pub(crate) fn new(script: &'static str, layout: Layout) -> Self {
        Self {
            script,
            ledger_scripts: Vec::new(),
            layout,
            inputs: Inputs::default(),
            skipped: Vec::new(),
            add_extras: |_, _| Ok(()),
            store: None,
        }
    }

    /// A script that writes the answer itself, in a column `markdown`, and counts its tokens.
    pub(crate) fn of_markdown(script: &'static str) -> Self {
        // Loading the vocabulary takes as long as the first stages, so it starts now.
        std::thread::spawn(|| prlake_udfs::token_count(""));
        Self::new(script, layouts::markdown)
    }

    /// Lets the script read the clone. A clone has every branch, so a caller who may read only some gets none.
    pub(crate) fn with_mirror(mut self, target: &Target<'_>) -> Self {
        if !target.is_narrowed {
            self.inputs.open_mirror(target.state);
        }
        self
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
