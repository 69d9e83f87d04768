//! The commit protocol, and the tidying that follows it.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use chrono::{TimeDelta, Utc};
use futures::TryStreamExt;
use object_store::{ObjectMeta, ObjectStoreExt, PutMode};

use super::Writer;
use crate::lake::{FORMAT_VERSION, layout};
use crate::{Error, Result, tables};

/// How long a replaced file or snapshot stays, for queries that began before.
const GRACE: TimeDelta = TimeDelta::hours(1);

impl Writer {
    /// Publishes [`Writer::state`], and returns the number of the snapshot that has it.
    pub fn commit(mut self) -> Result<u64> {
        self.derive_terms()?;
        let now = Utc::now();
        let (before, after) = (self.base.paths(), self.state.paths());
        let replaced: Vec<_> = before.difference(&after).map(|&path| (path.to_owned(), now)).collect();
        self.sync_to_disk(after.difference(&before).copied())?;
        self.state.retired.retain(|_, replaced_at| now - *replaced_at < GRACE);
        self.state.retired.extend(replaced);
        self.state.writer = uuid::Uuid::new_v4().to_string();
        self.runtime.block_on(self.publish())
    }

    async fn publish(&self) -> Result<u64> {
        loop {
            let mut snapshot = self.lake.snapshot().await?;
            let current = snapshot.repos.get(&self.repo).map_or("", |state| &state.writer);
            if current == self.state.writer {
                return Ok(snapshot.number);
            }
            if current != self.base.writer {
                return Err(Error::Fenced(self.repo.clone()));
            }
            snapshot.format = FORMAT_VERSION;
            snapshot.number += 1;
            snapshot.repos.insert(self.repo.clone(), self.state.clone());
            let path = layout::snapshot_path(snapshot.number);
            let json = serde_json::to_vec(&snapshot).map_err(self.lake.unwritable())?;
            match self.store.put_opts(&path, json.into(), PutMode::Create.into()).await {
                Ok(_) => return self.sync_to_disk([path.as_ref()]).map(|()| snapshot.number),
                // A writer of another repository took the number.
                Err(object_store::Error::AlreadyExists { .. }) => {}
                Err(cause) => return Err(self.lake.unwritable()(cause)),
            }
        }
    }

    /// The local store does not sync, and a snapshot must not outlive its files in a power cut.
    fn sync_to_disk<'a>(&self, files: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let with_folders: BTreeSet<&Path> =
            files.into_iter().flat_map(|file| Path::new(file).ancestors()).collect();
        let sync = |path: &Path| -> io::Result<()> {
            let path = self.lake.root().join(path);
            // Only Unix can sync through a handle that is open for reading.
            if cfg!(unix) { fs::File::open(path)?.sync_all() } else { Ok(()) }
        };
        with_folders.into_iter().rev().try_for_each(sync).map_err(self.lake.unwritable())
    }

    /// Makes the folders agree with the newest snapshot, whoever wrote it: replaced files are
    /// retired, and those that were never committed or whose grace is over are removed.
    pub(super) async fn tidy(&self) -> Result<()> {
        let snapshot = self.lake.snapshot().await?;
        let state = snapshot.repos.get(&self.repo).cloned().unwrap_or_default();
        let live = state.paths();
        let mut expired = Vec::new();
        for table in tables::all() {
            let folder = layout::store_path(&layout::repo_folder(table.name, &self.repo))?;
            for file in self.list(&layout::retired_path(&folder)).await? {
                let original = file.location.as_ref().split_once('/').map_or("", |(_, rest)| rest);
                if !state.retired.contains_key(original) {
                    expired.push(file.location);
                }
            }
            for ObjectMeta { location, .. } in self.list(&folder).await? {
                if state.retired.contains_key(location.as_ref()) {
                    let retired = layout::retired_path(&location);
                    self.store.copy(&location, &retired).await.map_err(self.lake.unwritable())?;
                }
                if !live.contains(location.as_ref()) && layout::is_data_file(&location) {
                    expired.push(location);
                }
            }
        }
        let is_old = |file: &ObjectMeta| {
            Utc::now() - file.last_modified > GRACE
                && layout::snapshot_number(&file.location).is_some_and(|number| number + 1 < snapshot.number)
        };
        expired.extend(
            self.list(&layout::SNAPSHOTS.into()).await?.into_iter().filter(is_old).map(|file| file.location),
        );
        for path in expired {
            match self.store.delete(&path).await {
                Ok(()) | Err(object_store::Error::NotFound { .. }) => {}
                Err(cause) => return Err(self.lake.unwritable()(cause)),
            }
        }
        Ok(())
    }

    async fn list(&self, folder: &object_store::path::Path) -> Result<Vec<ObjectMeta>> {
        self.store.list(Some(folder)).try_collect().await.map_err(self.lake.unwritable())
    }
}
