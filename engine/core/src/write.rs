//! Commits a change to one repository of the lake.

use prlake_datasets::lake::Writer;
use prlake_error::{Error, Result};
use tokio::runtime::Handle;

use crate::{Engine, Repos};

impl Engine {
    /// The repository to add records to. An empty lake accepts any name, so that records can be added before
    /// the first ingest.
    pub(crate) async fn name_for_records(&self, repos: &Repos) -> Result<String> {
        let snapshot = self.snapshot_for(repos).await?;
        match repos {
            Repos::All => Err(Error::Argument("records are of one repository; choose it with --repo".into())),
            Repos::Named(name) if snapshot.repos.is_empty() => Ok(name.clone()),
            _ => Ok(self.select(&snapshot, repos)?[0].0.to_owned()),
        }
    }

    pub(crate) fn refuse_writing(&self) -> Result<()> {
        let cause = match (self.runner.is_serving(), self.runner.grant()) {
            (false, None) => return Ok(()),
            (true, _) => "a server only reads the lake; write to it from the command line",
            (false, Some(_)) => "an engine that may read only some branches cannot write",
        };
        Err(Error::Argument(cause.into()))
    }

    /// Commits what `edit` does to a repository's state. After an error the lake is as it was.
    pub(crate) async fn write<T: Send + 'static>(
        &self,
        repo: String,
        edit: impl FnOnce(&mut Writer) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.refuse_writing()?;
        let (engine, runtime) = (self.clone(), Handle::current());
        tokio::task::spawn_blocking(move || {
            let mut writer = Writer::begin(engine.lake(), &repo, runtime, &|_| ())?;
            let done = edit(&mut writer)?;
            engine.update_derived(&mut writer, &())?;
            writer.commit()?;
            Ok(done)
        })
        .await?
    }
}
