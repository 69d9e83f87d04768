//! The `backport_gaps` op.

use datafusion::arrow::array::RecordBatch;
use prlake_answer::text;
use prlake_datasets::lake::Partition;
use prlake_datasets::tables::{Cell, Day, Row, StoredGap};
use prlake_error::{Error, Result};
use prlake_layouts as layouts;
use prlake_script::Role;
use prlake_settings::Date;
use prlake_settings::schema::word;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::backports::{Depth, SOURCES, with_policies, with_report};
use crate::outputs::Outputs;
use crate::plan::{LakeEdit, Op, Plan, Target};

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
/// unmarked fixes on the newest one.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct BackportGaps {
    /// `wanted`: security fixes, and changes marked for backport or already on an older branch.
    /// `fixes`: also unmarked fixes, on every branch. `all`: every change.
    pub scope: Option<Scope>,
    /// Report on the changes from this date on.
    pub since: Option<Date>,
    /// Report on this many days before the newest change. The default is the setting `days`.
    pub days: Option<u32>,
    /// Report on these branches or versions, whatever their policy.
    pub branch: Vec<String>,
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

impl Op for BackportGaps {
    fn check(&self) -> Result<()> {
        let clashes = [
            (self.since.is_some() && self.days.is_some(), "give --since or --days, not both"),
            (self.store && self.stored, "give --store or --stored, not both"),
            (
                self.store && !self.branch.is_empty(),
                "a stored report covers every branch; drop --branch or --store",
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
        let lists_all = self.new || self.scope == Some(Scope::All);
        let mut plan =
            Plan::new(script, if lists_all { layouts::every_backport } else { layouts::backport_gaps });
        let store_day = self.store.then(|| chrono::Utc::now().date_naive());
        if let Some(day) = store_day {
            plan.store = Some(Box::new(move |outputs| store(outputs, day)));
        }

        let reports = &target.state.reports;
        let (stored_day, stored_branches) = reports.last_key_value().unzip();
        let report_day = if self.stored { stored_day.copied() } else { store_day };
        let earlier_day = reports.keys().copied().rfind(|&day| report_day.is_none_or(|report| day < report));
        let fail_on = match &self.fail_on[..] {
            [] => &[Failing::Gap, Failing::Pending, Failing::Unknown],
            named => named,
        };
        let plan = if self.stored {
            plan.bind("stored_day", stored_day.copied())?
                .bind("stored_branches", stored_branches.cloned().unwrap_or_default())?
        } else {
            with_report(plan, target)?.bind_days("window", self.days.unwrap_or(target.settings.days))
        };
        with_policies(plan.relying_on(target, &SOURCES), target, self.depth)?
            .bind("branch", self.branch.clone())?
            .bind("since", self.since.map(|date| date.0))?
            .bind("scope", self.scope.map(word))?
            .bind("check", self.check || !self.fail_on.is_empty())?
            .bind("fail_on", fail_on.iter().map(word).collect::<Vec<_>>())?
            .bind("is_one_of_all", target.is_one_of_all)?
            .bind("new", self.new)?
            .bind("earlier_day", earlier_day)
    }
}

/// Replaces the day's rows of `backport_gaps` with the report.
fn store(outputs: &Outputs, day: Day) -> Result<LakeEdit> {
    let report = outputs.batch_after(Role::Stored, "day", day)?;
    let summary = outputs.rows(Role::Summary)?;
    let reported = summary.iter().filter(|row| row["is_reported"] == true);
    let branches = reported.map(|row| text(row, "branch").to_owned()).collect();
    Ok(Box::new(move |writer| {
        let is_other_day = |days: &RecordBatch, row| Day::read(days.column(0), row) != Some(day);
        writer.retain(StoredGap::TABLE, |_| true, &["day"], is_other_day)?;
        writer.append(StoredGap::TABLE, &Partition::default(), &[report])?;
        writer.compact(StoredGap::TABLE)?;
        writer.state.reports.insert(day, branches);
        Ok(())
    }))
}
