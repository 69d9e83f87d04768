//! The `conventions` op.

use prlake_error::Result;
use prlake_layouts as layouts;
use prlake_settings::schema::word;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aliases::Alias;
use crate::change::{ChangeArguments, with_convention_settings};
use crate::plan::{Op, Plan, Target};
use crate::registry::Arguments;

/// A kind of habit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rule {
    /// Files that change together.
    CoChange,
    /// A test that goes with a source file.
    Tests,
    /// A changelog entry that goes with a source file.
    Changelog,
    /// A generated file and what it is made from.
    Generated,
    /// The form of titles.
    Title,
    /// What reviewers keep asking for in these folders.
    Reviews,
}

/// List the repository's conventions that apply to one change, each with its evidence in the history.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Conventions {
    /// A merged or open pull request.
    pub pr: Option<u32>,
    /// A commit of the change, or an unmerged branch or commit of the clone, such as `HEAD`.
    pub commit: Option<String>,
    /// The files that the change touches.
    pub path: Vec<String>,
    /// A unified diff of up to 16 MiB.
    #[schemars(extend("x-file" = true))]
    pub diff: Option<String>,
    /// The change's title, if it has none yet.
    #[schemars(extend("x-prose" = true))]
    pub title: Option<String>,
    /// The kinds of convention to list. The default is all.
    pub rules: Vec<Rule>,
}

impl Conventions {
    fn change(&self) -> ChangeArguments<'_> {
        let (commit, diff, title) = (self.commit.as_deref(), self.diff.as_deref(), self.title.as_deref());
        ChangeArguments { pr: self.pr, commit, diff, paths: &self.path, title }
    }
}

impl Arguments for Conventions {
    const ALIASES: &[Alias] = &[Alias::same("head_sha", "commit"), Alias::same("files", "path")];
}

impl Op for Conventions {
    fn check(&self) -> Result<()> {
        self.change().check("--pr, --commit, --path and --diff-file")
    }

    fn plan(&self, target: &Target<'_>) -> Result<Plan> {
        let plan = self.change().bind(Plan::new("ops/conventions.sql", layouts::conventions), target)?;
        with_convention_settings(plan, target)?.bind("rules", self.rules.iter().map(word).collect::<Vec<_>>())
    }
}
