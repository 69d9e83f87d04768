//! Brings a repository's ledger up to date, in the commit that changes what it is made from.

use std::collections::{BTreeMap, HashSet};

use datafusion::arrow::array::{RecordBatch, UInt32Array};
use datafusion::arrow::compute::take_record_batch;
use prlake_datasets::ingest::Progress;
use prlake_datasets::lake::{LedgerStamps, RepoState, Writer};
use prlake_datasets::tables::{BranchPolicy, Cell, JudgedChange, Row, Verdict};
use prlake_error::{Error, Result};
use prlake_ops::{Outputs, ledger};
use prlake_script::{Inputs, Refusals, Role, Runner, script_text};
use tokio::runtime::Handle;
use tracing::{info, warn};

use crate::{Engine, Repos};

impl Engine {
    /// Commits a new ledger and new metrics if the repository's are out of date, and says whether it did.
    #[doc(hidden)]
    pub async fn refresh_ledger(&self, repo: &str, progress: impl Progress + Send + 'static) -> Result<bool> {
        let state = self.state_of(repo).await?;
        if self.wanted_stamps(repo, &state) == state.ledger && self.are_metrics_current(repo, &state) {
            return Ok(false);
        }
        let (engine, repo, runtime) = (self.clone(), repo.to_owned(), Handle::current());
        tokio::task::spawn_blocking(move || {
            let mut writer =
                Writer::begin(engine.lake(), &repo, runtime, &|holder| progress.waiting_for(holder))?;
            let before = writer.state.clone();
            engine.update_derived(&mut writer, &progress)?;
            Ok(writer.state != before && writer.commit().map(|_| true)?)
        })
        .await?
    }

    /// Makes the metrics and the ledger agree with what the writer is about to commit.
    pub(crate) fn update_derived(
        &self,
        writer: &mut Writer,
        progress: &dyn Progress,
    ) -> prlake_datasets::Result<()> {
        self.update_metrics(writer)?;
        self.update_ledger(writer, progress)
    }

    /// Makes the ledger agree with what the writer is about to commit. If it cannot be made, the repository is left with
    /// none, and its questions meet the cause themselves. It is an error only if the lake cannot be reached or written.
    fn update_ledger(&self, writer: &mut Writer, progress: &dyn Progress) -> prlake_datasets::Result<()> {
        let Some(stamps) = self.wanted_stamps(writer.repo(), &writer.state) else {
            writer.state.drop_ledger();
            return Ok(());
        };
        if writer.state.ledger.as_ref() == Some(&stamps) {
            return Ok(());
        }
        if writer.state.ledger.as_ref().is_none_or(|stored| stored.files != stamps.files) {
            writer.state.drop_ledger();
        }
        let mut outcome = self.judge_stale_changes(writer, &stamps, progress);
        if outcome.as_ref().is_err_and(Error::is_damaged_file) {
            // The damaged file may be the ledger's own.
            writer.state.drop_ledger();
            outcome = self.judge_stale_changes(writer, &stamps, progress);
        }
        match outcome {
            Ok(()) => Ok(()),
            Err(Error::Data(error)) if !matches!(error, prlake_datasets::Error::LakeRead { .. }) => {
                Err(error)
            }
            Err(error) => {
                warn!(
                    repo = writer.repo(),
                    "The table verdicts is left empty, so reports will be slow: {error}"
                );
                writer.state.drop_ledger();
                Ok(())
            }
        }
    }

    /// `None` if the repository should have no ledger, or its settings cannot be read.
    fn wanted_stamps(&self, repo: &str, state: &RepoState) -> Option<LedgerStamps> {
        let target = self.target(repo, state, &Repos::Only).ok().filter(ledger::is_wanted)?;
        ledger::stamps(&target, self.sql_folder.as_deref()).ok()
    }

    fn judge_stale_changes(
        &self,
        writer: &mut Writer,
        stamps: &LedgerStamps,
        progress: &dyn Progress,
    ) -> Result<()> {
        progress.begin("verdicts", 0);
        let inputs =
            ledger::update_inputs(&self.target(writer.repo(), &writer.state, &Repos::Only)?, stamps)?;
        let runner = self.runner.clone().keeping_columns();
        let found = self.run_update(&runner, writer, ledger::STALE_CHANGES, &inputs)?;
        let (changes, nothing) = (found.batch(Role::Rows)?, HashSet::new());
        // The next script reads the policies from the lake.
        writer.merge(BranchPolicy::TABLE, &nothing, &[found.batch(Role::Stored)?])?;

        let (fresh, batches) = divide(&changes)?;
        let stale = changes.num_rows() - fresh.len();
        progress.begin("verdicts", stale);
        let mut verdicts = Vec::new();
        for rows in batches {
            progress.go_on()?;
            let mut inputs = inputs.clone();
            inputs.tables.push((ledger::BATCH.into(), take_record_batch(&changes, &rows)?));
            let judged = self.run_update(&runner, writer, ledger::VERDICTS, &inputs)?;
            info!(
                changes = rows.len(),
                pairs = judged.count_of("pairs"),
                "judged the dirty pairs of a batch"
            );
            verdicts.push(judged.batch(Role::Rows)?);
            (0..rows.len()).for_each(|_| progress.advance());
        }
        writer.merge(Verdict::TABLE, &fresh, &verdicts)?;
        writer.merge(JudgedChange::TABLE, &nothing, &[changes])?;

        let mut stamps = stamps.clone();
        stamps.files = ledger::of_own_files(&writer.state);
        writer.state.ledger = Some(stamps);
        info!(repo = writer.repo(), fresh = fresh.len(), stale, "updated the ledger");
        Ok(())
    }

    pub(crate) fn run_update(
        &self,
        runner: &Runner,
        writer: &Writer,
        script: &str,
        inputs: &Inputs,
    ) -> Result<Outputs> {
        let sql = script_text(script, self.sql_folder.as_deref())?;
        let run = runner.run((writer.repo(), &writer.state), &sql, inputs, Refusals::Raise);
        Handle::current().block_on(run).map(Outputs)
    }
}

/// The ids of the changes that are up to date, and the positions of the others in each batch.
fn divide(changes: &RecordBatch) -> Result<(HashSet<String>, Vec<UInt32Array>)> {
    let column = |name| Ok::<_, Error>(changes.column(changes.schema().index_of(name)?));
    let (ids, numbers) = (column("merge_sha")?, column("batch")?);
    let (mut fresh, mut batches) = (HashSet::new(), BTreeMap::<i64, Vec<u32>>::new());
    for row in 0..changes.num_rows() {
        match i64::read(numbers, row) {
            Some(number) => batches.entry(number).or_default().push(row as u32),
            None => fresh.extend(String::read(ids, row)),
        }
    }
    Ok((fresh, batches.into_values().map(UInt32Array::from).collect()))
}
