//! Binds the state of GitHub and the trackers, and reports those that are incomplete as skipped.

use std::time::Duration;

use prlake_answer::Skipped;
use prlake_datasets::lake::{Holds, Lake, RepoState};
use prlake_datasets::tables::{FROM_GITHUB, ItemTerms, Row, TrackerItem};
use prlake_error::Result;
use prlake_records::trackers::GITHUB;

use crate::plan::{Plan, Target};

const UNAVAILABLE: &str = "tracker_unavailable";

impl Plan {
    /// Names as skipped each source of these `parts` that the last refresh could not read to its end.
    pub(crate) fn relying_on(mut self, target: &Target<'_>, parts: &[&str]) -> Self {
        let (trackers, github) = (&target.state.trackers, target.state.forge.as_ref());
        let wanted = |holds| parts.contains(if holds == Holds::Builds { &"builds" } else { &"issues" });
        let failed = trackers.iter().filter(|tracker| tracker.last_error.is_some() && wanted(tracker.holds));
        self.skipped
            .extend(failed.map(|tracker| Skipped::new(format!("tracker {}", tracker.name), UNAVAILABLE)));
        if github.is_some_and(|github| github.last_error.is_some()) {
            self.skipped.push(Skipped::new(GITHUB, UNAVAILABLE));
        } else {
            let unread = github
                .iter()
                .flat_map(|github| &github.skipped)
                .filter(|unread| parts.contains(&unread.part.as_str()));
            self.skipped.extend(
                unread.map(|unread| Skipped::new(format!("{GITHUB} {}", unread.part), &unread.reason)),
            );
        }
        self
    }

    /// Binds GitHub's place among the trackers, for `sql/shared/issues.sql`.
    pub(crate) fn with_tracker_precedence(self, target: &Target<'_>) -> Result<Self> {
        let trackers = &target.state.trackers;
        let precedence = trackers.iter().position(|tracker| tracker.name == GITHUB).unwrap_or(trackers.len());
        self.bind("forge_precedence", precedence as i64 + 1)
    }

    /// Binds when GitHub was last read.
    pub(crate) fn with_sync_time(self, target: &Target<'_>) -> Result<Self> {
        self.bind("synced_at", target.state.forge.as_ref().and_then(|github| github.synced_at))
    }
}

/// Removes from a repository's state the tables of GitHub and the trackers whose files are damaged or too
/// slow to read, so that an op can answer from git alone. Also returns those tables as skipped.
pub async fn without_unreadable(lake: &Lake, target: &Target<'_>) -> (RepoState, Vec<Skipped>) {
    let (mut state, mut left_out) = (target.state.clone(), Vec::new());
    let limit = Duration::from_secs(target.settings.tracker_seconds.into());
    for table in [TrackerItem::TABLE, ItemTerms::TABLE].into_iter().chain(FROM_GITHUB) {
        let reads = target.state.files(table).iter().map(|file| lake.read(file, &[]));
        if !matches!(tokio::time::timeout(limit, futures::future::try_join_all(reads)).await, Ok(Ok(_))) {
            state.tables.remove(table.name);
            left_out.push(Skipped::new(table.name, UNAVAILABLE));
        }
    }
    (state, left_out)
}
