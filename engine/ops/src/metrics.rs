//! The script that keeps the tables of metrics up to date, and what it is given.

use std::path::Path;

use prlake_answer::column;
use prlake_datasets::tables::Coverage;
use prlake_error::Result;
use prlake_layouts as layouts;
use prlake_records::teams::Member;
use prlake_script::{Inputs, script_text};
use prlake_udfs::stamp::Stamp;

use crate::ledger::of_inputs;
use crate::plan::{Plan, Target};

/// It has a stage `new_<table>` for each table, but for `pr_metrics`, which is its result.
pub const SCRIPT: &str = "metrics/update.sql";

/// What the script is given.
pub fn inputs(target: &Target<'_>, teams: &[Member]) -> Result<Inputs> {
    let coverage = target.state.coverage();
    let of = |table: &str| coverage.iter().find(|row| row.table_name == table).cloned().unwrap_or_default();
    // A list that was cut short is still whole from its `since` on.
    let Coverage { status, since, .. } = of("gh_items");
    let is_inline_read = of("pr_reviews").cause.is_none_or(|cause| cause == "period");
    let plan = Plan::new(SCRIPT, layouts::markdown)
        .bind("has_pulls", status == "complete" || since.is_some())?
        .bind("read_since", since)?
        .bind("is_inline_read", is_inline_read)?
        .bind("no_texts", Vec::<String>::new())?
        .with_table(
            "team_members",
            [
                ("line", column(0..teams.len() as i64)),
                ("person", column(teams.iter().map(|member| member.person.clone()))),
                ("team", column(teams.iter().map(|member| member.team.clone()))),
            ],
        )?;
    Ok(plan.inputs)
}

/// A hash of the script and those inputs. A file in `sql_folder` replaces prlake's own.
pub fn stamp(inputs: &Inputs, sql_folder: Option<&Path>) -> Result<String> {
    of_inputs(Stamp::default().and(script_text(SCRIPT, sql_folder)?.as_bytes()), inputs)
}
