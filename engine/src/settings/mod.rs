//! Settings and dismissals. A flag beats a `PRLAKE_*` variable, which beats `prlake.toml`.

mod dismissals;
mod patterns;
mod sources;
mod text;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use dismissals::Dismissal;
pub use sources::Sources;
pub use text::read_text;

use crate::schema::Shape;

/// What a release branch is still asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Policy {
    /// Every wanted fix.
    Active,
    /// Security fixes, and those marked for it by name.
    Security,
    /// Nothing.
    Eol,
}

/// The keys of `prlake.toml`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    /// The lake's folder, relative to the settings file. The default is in the user's data folder.
    pub lake: Option<String>,
    /// The trunk, if it is not the default branch.
    pub trunk: Option<String>,
    /// Globs of release branches, beside those that are found by their names.
    pub branches: Vec<String>,
    /// How many days a report covers, back from the newest change.
    pub days: u32,
    /// After this many days with no commit or tag, a branch is end-of-life.
    pub idle_days: u32,
    /// A branch with no work since a newer one was released is end-of-life after this many days.
    pub grace_days: u32,
    /// The policy of each branch, version or glob, where the inferred one is wrong. The longest
    /// key that matches wins.
    pub policies: BTreeMap<String, Policy>,
    /// A title, commit message or changelog path that is about security.
    pub security_pattern: String,
    /// A label that is about security.
    pub security_label_pattern: String,
    /// A line of a commit message that asks for a backport. If it names versions, it asks for the
    /// branches from the oldest of them on.
    pub marker_pattern: String,
    /// A label that asks for a backport, read in the same way.
    pub label_pattern: String,
    /// A title that reads like a fix.
    pub fix_title_pattern: String,
    /// A commit message that reads like a fix.
    pub fix_text_pattern: String,
    /// The title of a change that is no fix, whatever else it says.
    pub chore_pattern: String,
    /// The path of a changelog fragment that announces a fix.
    pub fix_fragment_pattern: String,
    /// The path of a changelog fragment that announces anything else.
    pub feature_fragment_pattern: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            lake: None,
            trunk: None,
            branches: Vec::new(),
            days: 90,
            idle_days: 180,
            grace_days: 30,
            policies: BTreeMap::new(),
            security_pattern: patterns::SECURITY.into(),
            security_label_pattern: patterns::SECURITY_LABEL.into(),
            marker_pattern: patterns::MARKER.into(),
            label_pattern: patterns::LABEL.into(),
            fix_title_pattern: patterns::FIX_TITLE.into(),
            fix_text_pattern: patterns::FIX_TEXT.into(),
            chore_pattern: patterns::CHORE.into(),
            fix_fragment_pattern: patterns::FIX_FRAGMENT.into(),
            feature_fragment_pattern: patterns::FEATURE_FRAGMENT.into(),
        }
    }
}

impl Settings {
    /// The keys, with what each takes and means.
    pub fn shape() -> Shape {
        Shape::of::<Self>()
    }

    /// Each regular expression, by its key.
    pub(crate) fn patterns(&self) -> [(&'static str, &str); 9] {
        [
            ("security_pattern", &self.security_pattern),
            ("security_label_pattern", &self.security_label_pattern),
            ("marker_pattern", &self.marker_pattern),
            ("label_pattern", &self.label_pattern),
            ("fix_title_pattern", &self.fix_title_pattern),
            ("fix_text_pattern", &self.fix_text_pattern),
            ("chore_pattern", &self.chore_pattern),
            ("fix_fragment_pattern", &self.fix_fragment_pattern),
            ("feature_fragment_pattern", &self.feature_fragment_pattern),
        ]
    }
}

/// A regular expression for a name in which `*` stands for any text and `?` for one character.
pub(crate) fn branch_regex(glob: &str) -> String {
    format!("^{}$", regex::escape(glob.trim()).replace(r"\*", ".*").replace(r"\?", "."))
}
