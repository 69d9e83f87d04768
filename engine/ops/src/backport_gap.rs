//! The `backport_gap` op.

use prlake_error::{Error, Result};
use prlake_layouts as layouts;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::aliases::Alias;
use crate::backports::{Depth, Number, SOURCES, check_commit, with_branches, with_named_change, with_report};
use crate::ledger::LedgerScript;
use crate::plan::{Op, Plan, Target};
use crate::registry::Arguments;

const FROM_LEDGER: [LedgerScript; 2] = [
    LedgerScript { path: "ledger/backport_gap.sql", reads_dismissals: true },
    LedgerScript { path: "ledger/backport_gap_from_tiers.sql", reads_dismissals: false },
];

/// Show where one fix stands on each release branch, with the evidence hunk by hunk.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct BackportGap {
    /// The fix's pull request, or that of one of its backports.
    pub pr: Option<u32>,
    /// The id of one of the fix's commits, or its first digits. In a change of several commits, the verdict is
    /// on that one alone.
    pub commit: Option<String>,
    /// The number or key of an issue that the fix closes.
    #[schemars(extend("x-key" = true))]
    pub issue: Option<String>,
    /// Answer for these branches or versions. The default is those that are maintained.
    pub branch: Vec<String>,
    /// How far the code is compared. The default is `history`.
    pub depth: Option<Depth>,
    /// In a fork, the fix's pull request in the upstream project.
    pub upstream_pr: Option<u32>,
}

impl Arguments for BackportGap {
    const ALIASES: &[Alias] = &[
        Alias::same("versions", "branch"),
        Alias::choice("exact", "depth", "exact", Some("symbol")),
        Alias::choice("history", "depth", "history", Some("exact")),
    ];
}

impl Op for BackportGap {
    fn check(&self) -> Result<()> {
        let named =
            [self.pr.is_some(), self.commit.is_some(), self.issue.is_some(), self.upstream_pr.is_some()];
        if named.iter().filter(|&&is_given| is_given).count() != 1 {
            return Err(Error::Argument("name the fix with one of --pr, --commit and --issue".into()));
        }
        check_commit(self.commit.as_deref())
    }

    fn plan(&self, target: &Target<'_>) -> Result<Plan> {
        let plan = Plan::new("ops/backport_gap.sql", layouts::backport_gap)
            .relying_on(target, &SOURCES)
            .or_from_ledger(self.depth, &FROM_LEDGER);
        let plan = with_branches(with_report(plan, target, self.depth)?, target, &self.branch)?;
        let number = self.upstream_pr.map(Number::Upstream).or(self.pr.map(Number::Any));
        with_named_change(plan, target, number, self.commit.as_deref(), self.issue.as_deref())
    }
}
