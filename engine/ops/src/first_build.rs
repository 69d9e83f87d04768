//! The `first_build` op.

use prlake_error::{Error, Result};
use prlake_layouts as layouts;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::aliases::Alias;
use crate::backports::{Number, SOURCES, check_commit, with_named_change, with_verdicts};
use crate::ledger::LedgerScript;
use crate::plan::{Op, Plan, Target};
use crate::registry::Arguments;

const FROM_LEDGER: [LedgerScript; 1] =
    [LedgerScript { path: "ledger/first_build.sql", reads_dismissals: false }];

/// Find the first CI run, and the first release on each branch, that has a change or its backport.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct FirstBuild {
    /// A merged pull request.
    pub pr: Option<u32>,
    /// The id of a commit, or its first digits.
    pub commit: Option<String>,
}

impl Arguments for FirstBuild {
    const ALIASES: &[Alias] = &[Alias::same("sha", "commit")];
}

impl Op for FirstBuild {
    fn check(&self) -> Result<()> {
        if self.pr.is_some() == self.commit.is_some() {
            return Err(Error::Argument("name the change with either --pr or --commit".into()));
        }
        check_commit(self.commit.as_deref())
    }

    fn plan(&self, target: &Target<'_>) -> Result<Plan> {
        let sources = [&SOURCES[..], &["builds"]].concat();
        let mut plan = Plan::new("ops/first_build.sql", layouts::first_build)
            .relying_on(target, &sources)
            .or_from_ledger(None, &FROM_LEDGER);
        plan.inputs.needs_graph = true;
        with_named_change(
            with_verdicts(plan, target, None)?,
            target,
            self.pr.map(Number::Any),
            self.commit.as_deref(),
            None,
        )
    }
}
