//! Brings a repository's tables of metrics up to date, in the commit that changes what they are made from.

use std::collections::HashSet;

use prlake_datasets::lake::{RepoState, Writer};
use prlake_datasets::tables::METRICS;
use prlake_error::{Error, Result};
use prlake_ops::metrics;
use prlake_script::{Inputs, Role};
use tracing::warn;

use crate::{Engine, Repos};

impl Engine {
    /// The script's inputs and their stamp. `None` if the repository should have no metrics, or its settings cannot be read.
    fn wanted_metrics(&self, repo: &str, state: &RepoState) -> Option<(Inputs, String)> {
        let target = self.target(repo, state, &Repos::Only).ok().filter(|target| target.settings.metrics)?;
        // An ingest reports a teams file that cannot be read.
        let inputs =
            metrics::inputs(&target, &self.sources.teams_of(repo, state).unwrap_or_default()).ok()?;
        let stamp = metrics::stamp(&inputs, self.sql_folder.as_deref()).ok()?;
        Some((inputs, stamp))
    }

    pub(crate) fn are_metrics_current(&self, repo: &str, state: &RepoState) -> bool {
        self.wanted_metrics(repo, state).map(|(_, stamp)| whole_stamp(state, &stamp)) == state.metrics
    }

    /// If they cannot be made, the repository is left with none, and `coverage` says so.
    pub(crate) fn update_metrics(&self, writer: &mut Writer) -> prlake_datasets::Result<()> {
        let wanted = self.wanted_metrics(writer.repo(), &writer.state);
        let outcome = match wanted {
            Some((_, stamp)) if writer.state.metrics == Some(whole_stamp(&writer.state, &stamp)) => {
                return Ok(());
            }
            Some((inputs, stamp)) => {
                self.write_metrics(writer, &inputs).map(|()| Some(whole_stamp(&writer.state, &stamp)))
            }
            None => Ok(None),
        };
        writer.state.metrics = match outcome {
            Ok(stamp) => stamp,
            Err(Error::Data(error)) if !matches!(error, prlake_datasets::Error::LakeRead { .. }) => {
                return Err(error);
            }
            Err(error) => {
                warn!(repo = writer.repo(), "The table pr_metrics and its kin are left empty: {error}");
                None
            }
        };
        if writer.state.metrics.is_none() {
            writer.state.tables.retain(|name, _| METRICS.iter().all(|table| table.name != name));
        }
        Ok(())
    }

    fn write_metrics(&self, writer: &mut Writer, inputs: &Inputs) -> Result<()> {
        let made = self.run_update(&self.runner, writer, metrics::SCRIPT, inputs)?;
        for table in METRICS {
            let rows =
                made.batch_of(&format!("new_{}", table.name)).unwrap_or_else(|| made.batch(Role::Rows))?;
            writer.merge(table, &HashSet::new(), &[rows])?;
        }
        Ok(())
    }
}

fn whole_stamp(state: &RepoState, of_inputs: &str) -> String {
    format!("{} {of_inputs}", state.metrics_sources())
}
