//! The scripts that keep the ledger up to date, and the stamps that say whether it is. `sql/ledger/README.md` explains both.

use std::path::Path;
use std::sync::OnceLock;

use prlake_datasets::lake::{LedgerStamps, RepoState};
use prlake_datasets::tables::{self, Advisory, ForgeItem, LEDGER, Release, Row, Table, TrackerItem};
use prlake_error::Result;
use prlake_layouts as layouts;
use prlake_script::{Inputs, file_text, script_text};
use prlake_udfs::stamp::{self, Stamp};

use crate::backports::{Depth, with_dismissals, with_tiers};
use crate::plan::{Plan, Target};

/// Finds the changes whose rows are out of date.
pub const STALE_CHANGES: &str = "ledger/update/stale_changes.sql";
/// Makes the rows of one batch of those, which it is given as the table [`BATCH`].
pub const VERDICTS: &str = "ledger/update/verdicts.sql";
/// The name by which [`VERDICTS`] reads its changes.
pub const BATCH: &str = "chosen_changes";

/// Raise this when a function that the verdicts call gives other results. Ledgers are then made again.
const FUNCTIONS_VERSION: u32 = 2;
/// The tables beside git's that it reads.
const RECORDS: [&Table; 3] = [ForgeItem::TABLE, TrackerItem::TABLE, Advisory::TABLE];

/// A script that answers from the ledger.
#[derive(Debug, Clone, Copy)]
pub struct LedgerScript {
    /// Its path in `sql/`.
    pub path: &'static str,
    /// Whether it takes the dismissals from the ledger too.
    pub reads_dismissals: bool,
}

impl Plan {
    /// Lets these scripts answer, unless the question is at another depth than the ledger's.
    pub(crate) fn or_from_ledger(mut self, depth: Option<Depth>, scripts: &[LedgerScript]) -> Self {
        if depth.unwrap_or_default() == Depth::default() {
            self.ledger_scripts = scripts.to_vec();
        }
        self
    }

    /// The scripts that can answer from the ledger as it is. A file in `sql_folder` replaces prlake's own.
    pub fn usable_ledger_scripts(
        &self,
        target: &Target<'_>,
        sql_folder: Option<&Path>,
    ) -> Result<Vec<&'static str>> {
        let is_replaced = file_text(self.script, sql_folder).as_deref() != prlake_sql::file(self.script);
        let is_wanted = !self.ledger_scripts.is_empty() && is_wanted(target) && !is_replaced;
        let Some(stored) = target.state.ledger.as_ref().filter(|_| is_wanted) else { return Ok(Vec::new()) };
        let now = stamps(target, sql_folder)?;
        let is_current =
            (&stored.rules, &stored.sources, &stored.files) == (&now.rules, &now.sources, &now.files);
        let is_usable = |script: &&LedgerScript| {
            is_current && (stored.dismissals == now.dismissals || !script.reads_dismissals)
        };
        Ok(self.ledger_scripts.iter().filter(is_usable).map(|script| script.path).collect())
    }
}

/// Whether a repository should have a ledger. With no release branch there is nothing to judge.
pub fn is_wanted(target: &Target<'_>) -> bool {
    target.settings.ledger && !target.is_narrowed && target.has_release_branches()
}

/// The stamps that its ledger has if it is up to date.
pub fn stamps(target: &Target<'_>, sql_folder: Option<&Path>) -> Result<LedgerStamps> {
    let source = &target.state.source;
    let version = format!(
        "{} {FUNCTIONS_VERSION} {} {:?}",
        env!("CARGO_PKG_VERSION"),
        source.reader_version,
        source.since
    );
    let rules = of_scripts(sql_folder)?.and(version.as_bytes());

    let mut stamps = LedgerStamps::default();
    stamps.rules = of_inputs(rules, &with_settings(target)?.inputs)?;
    stamps.sources = of_files(target.state, tables::FROM_GIT.iter().chain(&RECORDS));
    stamps.files = of_own_files(target.state);
    stamps.dismissals = of_inputs(Stamp::default(), &with_dismissals(empty_plan(), target)?.inputs)?;
    Ok(stamps)
}

/// The stamp of a ledger's own files. It differs once a repair has dropped one.
pub fn of_own_files(state: &RepoState) -> String {
    of_files(state, &LEDGER)
}

/// What both scripts of an update are given.
pub fn update_inputs(target: &Target<'_>, stamps: &LedgerStamps) -> Result<Inputs> {
    // By their rows where that is known, so that two lakes of one history have the same stamps.
    let files = RECORDS.iter().chain([&Release::TABLE]).flat_map(|table| target.state.files(table));
    let files = files.filter(|file| file.rows > 0);
    let records = files.fold(Stamp::default(), |stamp, file| {
        stamp.and(file.digest.as_ref().unwrap_or(&file.path).as_bytes())
    });
    let mut plan = with_dismissals(with_settings(target)?, target)?
        .with_mirror(target)
        .bind("rules", stamps.rules.clone())?
        .bind("records", format!("{records} {}", stamps.dismissals))?;
    plan.inputs.functions.push(stamp::function());
    Ok(plan.inputs)
}

/// The stamp of the SQL that makes a ledger. A server needs it for each question.
fn of_scripts(sql_folder: Option<&Path>) -> Result<Stamp> {
    static OWN: OnceLock<Stamp> = OnceLock::new();
    if let Some(&own) = OWN.get().filter(|_| sql_folder.is_none()) {
        return Ok(own);
    }
    let and_script =
        |stamp: Stamp, path| script_text(path, sql_folder).map(|text| stamp.and(text.as_bytes()));
    let stamp = [STALE_CHANGES, VERDICTS].into_iter().try_fold(Stamp::default(), and_script)?;
    Ok(if sql_folder.is_none() { *OWN.get_or_init(|| stamp) } else { stamp })
}

fn empty_plan() -> Plan {
    Plan::new(VERDICTS, layouts::every_backport)
}

fn with_settings(target: &Target<'_>) -> Result<Plan> {
    Ok(with_tiers(empty_plan(), target, None)?.bind_days("days", target.settings.days))
}

pub(crate) fn of_inputs(mut stamp: Stamp, inputs: &Inputs) -> Result<String> {
    for (name, value) in &inputs.parameters {
        stamp = stamp.and(name.as_bytes()).and_rows(&[value.to_array()?])?;
    }
    for (name, rows) in &inputs.tables {
        stamp = stamp.and(name.as_bytes()).and_rows(rows.columns())?;
    }
    Ok(stamp.to_string())
}

/// Files never change, so their paths stand for their rows.
fn of_files<'a>(state: &RepoState, tables: impl IntoIterator<Item = &'a &'static Table>) -> String {
    let files = tables.into_iter().flat_map(|table| state.files(table));
    files.fold(Stamp::default(), |stamp, file| stamp.and(file.path.as_bytes())).to_string()
}
