//! The `backport_plan` op.

use prlake_answer::column;
use prlake_error::{Error, Result};
use prlake_layouts as layouts;
use prlake_settings::schema::word;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Scope;
use crate::backports::{SOURCES, check_commit, with_branches, with_dismissals, with_start, with_tiers};
use crate::ledger::LedgerScript;
use crate::plan::{Op, Plan, Target};
use crate::registry::Arguments;

const MOST_NAMED_FIXES: usize = 1000;
const DEFAULT_PREREQUISITES: u32 = 3;
const MOST_PREREQUISITES: u32 = 10;

/// Plan the cherry-picks that bring fixes to a branch, and write a script that does them.
///
/// By default it plans the branch's wanted gaps. The picks are tried in sequence, in memory, so it needs the clone. A
/// pick that conflicts is set aside with what depends on it. The first row of `summary` has the `script`, and the
/// text of a `pull_request`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct BackportPlan {
    /// The branch or version to pick onto. It is required.
    pub branch: Option<String>,
    /// Plan these pull requests, in place of the wanted gaps.
    pub pr: Vec<u32>,
    /// Plan these commits. One commit of a change that has several is picked alone.
    pub commit: Vec<String>,
    /// In a fork, plan these pull requests of the upstream.
    pub upstream_pr: Vec<u32>,
    /// Also plan the unmarked fixes that have at least this likelihood, from 0 to 1.
    pub likelihood: Option<f64>,
    /// Plan only the changes since this date, this tag, or the branch's `fork`. The default is that of `backport_gaps`.
    pub since: Option<String>,
    /// How many earlier changes a fix may bring with it, up to 10. The default is 3.
    pub max_prerequisites: Option<u32>,
    /// Write only the shell script.
    pub script: bool,
    /// Write only the text of a pull request.
    pub pull_request: bool,
}

impl BackportPlan {
    fn named_count(&self) -> usize {
        self.pr.len() + self.commit.len() + self.upstream_pr.len()
    }

    /// The table `asked_fixes`.
    fn with_named(&self, plan: Plan) -> Result<Plan> {
        let numbers = |numbers: &[u32], is_upstreams| -> Vec<_> {
            numbers.iter().map(|&number| (Some(i64::from(number)), is_upstreams, None)).collect()
        };
        let commits = self.commit.iter().map(|id| (None, false, Some(id.trim().to_lowercase()))).collect();
        let names = [numbers(&self.pr, false), numbers(&self.upstream_pr, true), commits].concat();
        plan.with_table(
            "asked_fixes",
            [
                ("number", column(names.iter().map(|name| name.0))),
                ("is_upstreams", column(names.iter().map(|name| name.1))),
                ("sha", column(names.iter().map(|name| name.2.clone()))),
            ],
        )
    }
}

impl Arguments for BackportPlan {}

impl Op for BackportPlan {
    fn check(&self) -> Result<()> {
        let faults = [
            (
                self.branch.as_deref().is_none_or(|name| name.trim().is_empty()),
                "name the branch to pick onto with --branch",
            ),
            (self.script && self.pull_request, "give --script or --pull-request, not both"),
            (
                self.named_count() > 0 && (self.likelihood.is_some() || self.since.is_some()),
                "name the fixes, or choose them with --likelihood and --since, not both",
            ),
            (self.named_count() > MOST_NAMED_FIXES, "a plan takes at most 1,000 named fixes; make several"),
            (self.max_prerequisites > Some(MOST_PREREQUISITES), "--max-prerequisites takes at most 10"),
        ];
        if let Some(fault) = faults.iter().find(|fault| fault.0) {
            return Err(Error::Argument(fault.1.into()));
        }
        self.commit.iter().try_for_each(|id| check_commit(Some(id)))
    }

    fn plan(&self, target: &Target<'_>) -> Result<Plan> {
        let layout = match (self.script, self.pull_request) {
            (true, _) => layouts::pick_script,
            (_, true) => layouts::pull_request_text,
            _ => layouts::backport_plan,
        };
        let from = |script, path| {
            let plan = Plan::new(script, layout).relying_on(target, &SOURCES).with_mirror(target);
            let plan = plan.or_from_ledger(None, &[LedgerScript { path, reads_dismissals: false }]);
            with_branches(
                with_dismissals(with_tiers(plan, target, None)?, target)?,
                target,
                self.branch.as_slice(),
            )
        };
        let plan = if self.named_count() > 0 {
            self.with_named(from("ops/backport_plan_of_named.sql", "ledger/backport_plan_of_named.sql")?)?
        } else {
            with_start(
                from("ops/backport_plan.sql", "ledger/backport_plan.sql")?,
                self.since.as_deref(),
                None,
            )?
            .bind("likelihood", self.likelihood)?
            .bind("scope", word(if self.likelihood.is_some() { Scope::Fixes } else { Scope::Wanted }))?
            // The rest is as in a plain report.
            .bind_days("days", target.settings.days)
            .bind_days("window", target.settings.days)
            .bind("path", Vec::<String>::new())?
            .bind("has_days", false)?
            .bind("check", false)?
            .bind("is_one_of_all", false)?
        };
        let upstream = target.state.source.upstream.as_ref().filter(|upstream| upstream.git_dir.is_some());
        // The script fetches what the clone lacks.
        let place =
            upstream.map(|upstream| upstream.location.split('#').next().unwrap_or_default().to_owned());
        plan.bind("upstream_location", place)?
            .bind("most_needed", i64::from(self.max_prerequisites.unwrap_or(DEFAULT_PREREQUISITES)))
    }
}
