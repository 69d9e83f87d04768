//! The `review_brief` op.

use prlake_error::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::change::ChangeArguments;
use crate::plan::{Op, Plan, Target};
use crate::registry::Arguments;

/// How much a brief says.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tier {
    /// 400 tokens, and no rationale.
    Minimal,
    /// 1,500 tokens.
    #[default]
    Standard,
    /// 6,000 tokens.
    Full,
}

/// Brief a reviewer on a change: its files, functions, callers, tests and the decisions that bear on it.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ReviewBrief {
    /// A merged or open pull request.
    pub pr: Option<u32>,
    /// A commit of the change, or an unmerged branch or commit of the clone.
    pub commit: Option<String>,
    /// A unified diff.
    #[schemars(extend("x-file" = true))]
    pub diff: Option<String>,
    /// The token budget: 400, 1,500 or 6,000. The larger two add the rationale. The default is `standard`.
    pub tier: Option<Tier>,
    /// A token budget in place of the tier's. The rationale has a separate budget.
    pub max_tokens: Option<u32>,
}

impl ReviewBrief {
    fn change(&self) -> ChangeArguments<'_> {
        ChangeArguments {
            pr: self.pr,
            commit: self.commit.as_deref(),
            diff: self.diff.as_deref(),
            ..ChangeArguments::default()
        }
    }
}

impl Arguments for ReviewBrief {}

impl Op for ReviewBrief {
    fn check(&self) -> Result<()> {
        self.change().check("--pr, --commit and --diff-file")
    }

    fn plan(&self, target: &Target<'_>) -> Result<Plan> {
        let (tier, settings) = (self.tier.unwrap_or_default(), &target.settings);
        let budget = match tier {
            Tier::Minimal => 400,
            Tier::Standard => 1500,
            Tier::Full => 6000,
        };
        self.change()
            .bind(Plan::of_markdown("ops/review_brief.sql"), target)?
            .bind("max_tokens", i64::from(self.max_tokens.unwrap_or(budget)))?
            .bind("has_rationale", tier != Tier::Minimal)?
            .bind("rationale_files", i64::from(settings.rationale_files))?
            .bind("rationale_file_rows", i64::from(settings.rationale_file_rows))?
            .bind("rationale_rows", i64::from(settings.rationale_rows))?
            .bind("rationale_tokens", i64::from(settings.rationale_tokens))?
            .bind("rationale_diff", i64::from(settings.rationale_characters))
    }
}
