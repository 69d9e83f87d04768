//! Writes a backport report to the lake, and binds what is needed to read it back.

use std::collections::BTreeMap;

use datafusion::arrow::array::RecordBatch;
use prlake_answer::{Row as Json, Skipped, column, text};
use prlake_datasets::lake::{Partition, ReportDetails};
use prlake_datasets::tables::{Cell, Day, Row, StoredGap};
use prlake_error::Result;
use prlake_script::Role;
use prlake_settings::schema::word;

use crate::backport_gaps::{BackportGaps, Scope};
use crate::backports::Depth;
use crate::plan::{Plan, Store, Target};

/// The scopes, each listing all that the one before does. `None` is the default.
const SCOPES: [Option<&str>; 4] = [Some("wanted"), None, Some("fixes"), Some("all")];

/// Replaces the day's rows of `backport_gaps` with the report. `skipped` was known before its script ran.
pub(super) fn store(day: Day, asked: &BackportGaps, skipped: Vec<Skipped>) -> Store {
    let (scope, depth) = (asked.scope, asked.depth);
    Box::new(move |outputs| {
        let report = outputs.batch_after(Role::Stored, "day", day)?;
        let part = outputs.part("", &skipped)?;
        let reported = part.summary.iter().filter(|row| row["is_reported"] == true);
        let branches = reported.map(|row| text(row, "branch").to_owned()).collect();

        let mut details = ReportDetails::default();
        (details.scope, details.depth) = (scope.map(word), depth.map(word));
        details.since = part.summary.first().and_then(|row| text(row, "since").parse().ok());
        details.tips = by_branch(&part.summary, |row| Some(text(row, "tip_sha").to_owned()));
        details.without_source = by_branch(&part.summary, |row| row["no_source"].as_i64());
        details.before_range = by_branch(&part.summary, |row| row["before_range"].as_i64());
        details.skipped = part.skipped.into_iter().map(|skipped| (skipped.leg, skipped.cause)).collect();
        Ok(Box::new(move |writer| {
            let is_other_day = |days: &RecordBatch, row| Day::read(days.column(0), row) != Some(day);
            writer.retain(StoredGap::TABLE, |_| true, &["day"], is_other_day)?;
            writer.append(StoredGap::TABLE, &Partition::default(), &[report])?;
            writer.compact(StoredGap::TABLE)?;
            writer.state.reports.insert(day, branches);
            // Only the latest report is read back whole.
            writer.state.report_details = BTreeMap::from([(day, details)]);
            Ok(())
        }))
    })
}

fn by_branch<T>(summary: &[Json], value: impl Fn(&Json) -> Option<T>) -> BTreeMap<String, T> {
    summary.iter().filter_map(|row| Some((text(row, "branch").to_owned(), value(row)?))).collect()
}

/// Binds the latest stored report. Its scope holds, unless the caller asks for a narrower one.
pub(super) fn with_stored(mut plan: Plan, target: &Target<'_>, asked: Option<Scope>) -> Result<Plan> {
    let (day, branches) = target.state.reports.last_key_value().unzip();
    let (branches, known) =
        (branches.cloned().unwrap_or_default(), day.and_then(|day| target.state.report_details.get(day)));
    if known.is_none() {
        plan.skipped.push(Skipped::new("limits_of_the_stored_report", "not_recorded"));
    }
    let details = known.cloned().unwrap_or_default();
    plan.skipped.extend(details.skipped.iter().map(|(leg, cause)| Skipped::new(leg, cause)));

    let width = |scope: &Option<String>| SCOPES.iter().position(|known| *known == scope.as_deref());
    let asked = asked.map(word);
    let is_narrower = asked.is_some() && width(&asked) < width(&details.scope);
    let count =
        |counts: &BTreeMap<String, i64>| column(branches.iter().map(|branch| counts.get(branch).copied()));
    plan.bind("stored_day", day.copied())?
        .bind("stored_since", details.since)?
        .bind("depth", details.depth.unwrap_or(word(Depth::default())))?
        .bind("scope", if is_narrower { asked.clone() } else { details.scope })?
        .bind("asked_scope", asked)?
        .with_table(
            "stored_branches",
            [
                ("branch", column(branches.iter().cloned())),
                ("tip_sha", column(branches.iter().map(|branch| details.tips.get(branch).cloned()))),
                ("no_source", count(&details.without_source)),
                ("before_range", count(&details.before_range)),
            ],
        )
}
