//! The `context_pack` op.

use prlake_error::{Error, Result};
use prlake_records::names::issue_key;
use prlake_settings::schema::word;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::arguments::truncate_middle;
use crate::change::with_convention_settings;
use crate::plan::{Op, Plan, Target};
use crate::registry::Arguments;

/// A part of a pack, beside the ranges to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Section {
    /// Nothing but the ranges.
    Code,
    /// Their callers and callees.
    Calls,
    /// The tests that reach them.
    Tests,
    /// The last changes to their files, with review comments.
    Changes,
    /// What changes to those files usually also do.
    Conventions,
    /// The decisions and constraints on those files.
    Decisions,
    /// Issues that read like the task.
    Qa,
}

const SECTIONS: [Section; 6] =
    [Section::Calls, Section::Tests, Section::Changes, Section::Conventions, Section::Decisions, Section::Qa];

/// Name the ranges of code to read for a task, as Markdown for a brief.
///
/// If nothing in the task leads to code, the answer is empty.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ContextPack {
    /// The task in a line: a title, a path or a name.
    #[schemars(extend("x-prose" = true))]
    pub task: Option<String>,
    /// Its whole text, such as a bug report. If there is no other title, its first line is the title.
    #[schemars(extend("x-file" = true))]
    pub body: Option<String>,
    /// The number or key of an issue that is the task.
    #[schemars(extend("x-key" = true))]
    pub issue: Option<String>,
    /// A pull request that is the task.
    pub pr: Option<u32>,
    /// The branch or version whose code to read. The default is the trunk.
    pub branch: Option<String>,
    /// The most tokens of Markdown. The default is the setting `pack_tokens`.
    pub max_tokens: Option<u32>,
    /// What to add to the ranges. The default is everything, and `code` is nothing.
    pub sections: Vec<Section>,
}

impl Arguments for ContextPack {}

impl Op for ContextPack {
    fn check(&self) -> Result<()> {
        match (&self.issue, self.pr) {
            (Some(_), Some(_)) => Err(Error::Argument("give either --issue or --pr".into())),
            (None, None) if self.task.is_none() && self.body.is_none() => {
                Err(Error::Argument("give the task with --task, --body-file, --issue or --pr".into()))
            }
            _ => Ok(()),
        }
    }

    fn plan(&self, target: &Target<'_>) -> Result<Plan> {
        let (task, is_truncated) = truncate_middle(self.task.iter().chain(&self.body));
        let sections = if self.sections.is_empty() { &SECTIONS } else { self.sections.as_slice() };
        with_convention_settings(Plan::of_markdown("ops/context_pack.sql"), target)?
            .relying_on(target, &["issues", "reviews"])
            .with_tracker_precedence(target)?
            .bind("has_terms", target.state.has_terms())?
            .bind("task", task)?
            .bind("is_task_cut", is_truncated)?
            .bind("issue", self.issue.as_deref().map(issue_key))?
            .bind("pr", self.pr.map(i64::from))?
            .bind("branch", self.branch.as_ref().map(|name| target.branch(name)))?
            .bind("max_tokens", i64::from(self.max_tokens.unwrap_or(target.settings.pack_tokens)))?
            .bind("large_file", i64::from(target.settings.large_file_tokens))?
            .bind("sections", sections.iter().map(word).collect::<Vec<_>>())?
            .bind("asks_for_issues", self.sections.contains(&Section::Qa))
    }
}
