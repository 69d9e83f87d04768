//! Links trackers to a repository, and keeps their records fresh.

use std::time::Duration;

use prlake_error::{Error, Result};
use prlake_records::trackers::{self, Link, Linked};

use crate::{Engine, Repos};

impl Engine {
    async fn tracker_time_limit(&self, repo: &str) -> Result<Duration> {
        let state = self.state_of(repo).await?;
        Ok(Duration::from_secs(self.sources.settings_of(repo, &state)?.tracker_seconds.into()))
    }

    /// Links a tracker and reads it, in place of one of the same name. After an error nothing has changed.
    pub async fn link_tracker(&self, repos: Repos, link: Link) -> Result<Linked> {
        let repo = self.name_for_records(&repos).await?;
        let tracker = trackers::describe(&link)?;
        let contents =
            trackers::read(&tracker, &repo, self.tracker_time_limit(&repo).await?).await?.unwrap_or_default();
        self.write(repo, move |writer| Ok(trackers::link(writer, tracker, contents, link.is_primary)?)).await
    }

    /// Takes a tracker and its records out of the lake. Its file stays.
    pub async fn unlink_tracker(&self, repos: Repos, name: &str) -> Result<()> {
        let (repo, name) = (self.name_of(&repos).await?, name.to_owned());
        self.write(repo, move |writer| Ok(trackers::unlink(writer, &name)?)).await
    }

    /// Reads the linked files that have changed. One that fails keeps its last records, and answers
    /// say `tracker_unavailable`. Returns the errors.
    pub async fn refresh_trackers(&self, repo: &str) -> Result<Vec<Error>> {
        let linked = self.state_of(repo).await?.trackers;
        let mut errors = Vec::new();
        for tracker in linked.into_iter().filter(|tracker| !trackers::is_backing_off(tracker)) {
            let limit = self.tracker_time_limit(repo).await?;
            let Some(outcome) = trackers::read(&tracker, repo, limit).await.transpose() else { continue };
            let failure = self
                .write(repo.to_owned(), move |writer| Ok(trackers::refresh(writer, &tracker, outcome)?))
                .await?;
            errors.extend(failure.map(Error::from));
        }
        Ok(errors)
    }
}
