//! The `backport_gaps` op.

use prlake_error::{Error, Result};
use prlake_layouts as layouts;
use prlake_records::names::repo_path;
use prlake_settings::Date;
use prlake_settings::schema::word;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aliases::Alias;
use crate::backports::{
    Depth, SOURCES, with_branches, with_other_trunks, with_policies, with_report, with_start,
};
use crate::ledger::LedgerScript;
use crate::plan::{Op, Plan, Target};
use crate::registry::Arguments;
use crate::stored_report;

const FROM_LEDGER: [LedgerScript; 2] = [
    LedgerScript { path: "ledger/backport_gaps.sql", reads_dismissals: true },
    LedgerScript { path: "ledger/backport_gaps_from_tiers.sql", reads_dismissals: false },
];

/// Which changes a report is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scope {
    /// Security fixes, and changes that are marked for backport or are on an older branch already.
    Wanted,
    /// Also the unmarked changes that look like fixes.
    Fixes,
    /// Every change.
    All,
}

/// A verdict that can fail the gate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Failing {
    /// The branch lacks the fix.
    Gap,
    /// Its backport is still open.
    Pending,
    /// It could not be checked.
    Unknown,
}

/// Show which release branches lack which fixes.
///
/// By default the report has two tiers: the wanted fixes on each maintained branch, then the
/// unmarked fixes on the newest one, the likeliest to be backported first. In a fork, it also has the fixes of the
/// upstream.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct BackportGaps {
    /// `wanted`: security fixes, and changes marked for backport or already on an older branch.
    /// `fixes`: also unmarked fixes, on every branch. `all`: every change.
    pub scope: Option<Scope>,
    /// Report only on the changes from this date on. `start` also takes a tag.
    #[serde(skip)]
    pub since: Option<Date>,
    /// Report only on the changes since this date, this tag, or each branch's `fork`.
    #[serde(rename = "since")]
    pub start: Option<String>,
    /// Report only on this many days before the newest change. The default is the setting `days`, and any
    /// older wanted fix that is still open.
    pub days: Option<u32>,
    /// Report on these branches or versions, whatever their policy.
    pub branch: Vec<String>,
    /// Report only on the changes that touch one of these files or folders.
    pub path: Vec<String>,
    /// How far the code is compared. The default is `history`.
    pub depth: Option<Depth>,
    /// Fail, with exit code 1, if a wanted fix is `gap`, `pending` or `unknown` and not dismissed.
    pub check: bool,
    /// Like `check`, but fail only on these verdicts.
    pub fail_on: Vec<Failing>,
    /// Write the report to the table `backport_gaps`, in place of any stored today.
    #[schemars(extend("x-writes" = true))]
    pub store: bool,
    /// Read the latest stored report instead of making one.
    pub stored: bool,
    /// List only the rows whose verdict is new since the stored report before.
    pub new: bool,
}

impl Arguments for BackportGaps {
    const ALIASES: &[Alias] = &[Alias::choice("wanted_only", "scope", "wanted", None)];
}

impl Op for BackportGaps {
    fn check(&self) -> Result<()> {
        let clashes = [
            (self.since.is_some() && self.start.is_some(), "give `since` or `start`, not both"),
            (
                (self.since.is_some() || self.start.is_some()) && self.days.is_some(),
                "give --since or --days, not both",
            ),
            (self.store && self.stored, "give --store or --stored, not both"),
            (
                self.store && !self.branch.is_empty(),
                "a stored report covers every branch; drop --branch or --store",
            ),
            (
                self.store && !self.path.is_empty(),
                "a stored report covers every file; drop --path or --store",
            ),
            (
                self.stored && (self.depth.is_some() || self.days.is_some()),
                "a stored report is not made again; drop --depth and --days",
            ),
        ];
        clashes.iter().find(|clash| clash.0).map_or(Ok(()), |clash| Err(Error::Argument(clash.1.into())))
    }

    fn plan(&self, target: &Target<'_>) -> Result<Plan> {
        let script = if self.stored { "ops/backport_gaps_stored.sql" } else { "ops/backport_gaps.sql" };
        let layout = match self.scope {
            _ if self.new => layouts::every_backport,
            Some(Scope::All) => layouts::every_backport,
            Some(_) => layouts::every_gap,
            None => layouts::backport_gaps,
        };
        let plan = Plan::new(script, layout).relying_on(target, &SOURCES);
        let reports = &target.state.reports;
        let store_day = self.store.then(|| chrono::Utc::now().date_naive());
        let report_day = if self.stored { reports.keys().next_back().copied() } else { store_day };
        let earlier_day = reports.keys().copied().rfind(|&day| report_day.is_none_or(|report| day < report));
        let fail_on = match &self.fail_on[..] {
            [] => &[Failing::Gap, Failing::Pending, Failing::Unknown],
            named => named,
        };
        let mut plan = if self.stored {
            stored_report::with_stored(with_policies(plan, target)?, target, self.scope)?
        } else {
            with_report(plan.or_from_ledger(self.depth, &FROM_LEDGER), target, self.depth)?
                .bind_days("days", target.settings.days)
                .bind("scope", self.scope.map(word))?
                .bind("has_days", self.days.is_some())?
                .bind_days("window", self.days.unwrap_or(target.settings.days))
        };
        plan.store = store_day.map(|day| stored_report::store(day, self, plan.skipped.clone()));

        let plan = with_start(plan, self.start.as_deref(), self.since.as_ref())?;
        with_other_trunks(with_branches(plan, target, &self.branch)?, target)?
            .bind("path", self.path.iter().map(|path| repo_path(path.trim())).collect::<Vec<_>>())?
            .bind("check", self.check || !self.fail_on.is_empty())?
            .bind("fail_on", fail_on.iter().map(word).collect::<Vec<_>>())?
            .bind("is_one_of_all", target.is_one_of_all)?
            .bind("new", self.new)?
            .bind("earlier_day", earlier_day)
    }
}
