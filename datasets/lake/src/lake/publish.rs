//! Creates the next snapshot, with put-if-absent. That one write is the commit.

use std::time::Duration;

use bytes::Bytes;
use chrono::{TimeDelta, Utc};
use object_store::path::Path;
use object_store::{ObjectStoreExt, PutMode};
use tracing::{debug, warn};

use super::index::{Index, RepoEntry, StatePointer};
use super::{FORMAT_VERSION, Lake, checksum, layout};
use crate::{Error, Result};

/// How long a replaced file or snapshot stays, for queries that began before.
pub(super) const GRACE_PERIOD: TimeDelta = TimeDelta::hours(1);
/// Every commit writes the whole snapshot, so past this size each repository's state gets a file.
const LARGEST_INLINE_BYTES: usize = 1 << 20;
const MOST_RACES: u32 = 200;
const MOST_FAILURES: u32 = 3;

impl Lake {
    /// Applies `edit` to the newest snapshot and commits the result. Returns the number of a snapshot that
    /// has the edit.
    ///
    /// A put can report a failure and still succeed, so `edit` must return `None` for a snapshot that
    /// already has its change. After [`Error::CommitUnknown`], a put may still succeed.
    pub(super) async fn commit_edit(&self, edit: impl Fn(&Index) -> Result<Option<Index>>) -> Result<u64> {
        let (mut has_put, mut races, mut failures) = (false, 0, 0);
        let cause = loop {
            match self.try_commit_edit(&edit, &mut has_put).await {
                Ok(Some(number)) => return Ok(number),
                Ok(None) if races < MOST_RACES => {
                    races += 1;
                    debug!(races, "another writer committed first; retrying");
                }
                Ok(None) => break self.unwritable()("other writers kept committing first"),
                Err(error @ (Error::LakeWrite { .. } | Error::LakeUnreachable { .. }))
                    if failures < MOST_FAILURES =>
                {
                    failures += 1;
                    debug!(failures, %error, "the commit failed; retrying");
                }
                Err(cause) => break cause,
            }
            let jitter = uuid::Uuid::new_v4().as_u128() as u64 % (10 << (races + failures).min(6));
            tokio::time::sleep(Duration::from_millis(jitter)).await;
        };
        match cause {
            Error::LakeWrite { cause, .. }
            | Error::LakeUnreachable { cause, .. }
            | Error::LakeRead { cause, .. }
                if has_put && self.bucket.is_some() =>
            {
                Err(Error::CommitUnknown { lake: self.to_string(), cause })
            }
            cause => Err(cause),
        }
    }

    /// `None` if the newest snapshot has to be read again.
    async fn try_commit_edit(
        &self,
        edit: &impl Fn(&Index) -> Result<Option<Index>>,
        has_put: &mut bool,
    ) -> Result<Option<u64>> {
        let (began, newest) = (Utc::now(), self.index().await?);
        let Some(next) = edit(&newest)? else {
            self.sync_to_disk([layout::snapshot_path(newest.number).as_ref()])?;
            if let Ok(json) = self.get(&layout::snapshot_path(newest.number)).await {
                self.put_copy(newest.number, json).await;
            }
            return Ok(Some(newest.number));
        };
        let (number, json) =
            (newest.number + 1, self.encode(Index { number: newest.number + 1, ..next }).await?);
        *has_put = true;
        // After a long stall, the number may be free only because its snapshot has been removed.
        let is_committed = self.put_snapshot(number, json).await? && Utc::now() - began < GRACE_PERIOD / 2;
        Ok(is_committed.then_some(number))
    }

    /// Gives a new lake its empty snapshot.
    pub(super) async fn initialize(&self) -> Result<()> {
        let json = self.encode(Index::default()).await?;
        self.put_atomically(&layout::snapshot_path(0), json, PutMode::Create).await.map(drop)
    }

    /// Writes a snapshot and its copy. Returns false if the number was taken.
    pub(super) async fn put_snapshot(&self, number: u64, json: Bytes) -> Result<bool> {
        let is_put =
            self.put_atomically(&layout::snapshot_path(number), json.clone(), PutMode::Create).await?;
        if is_put {
            self.put_copy(number, json).await;
        }
        Ok(is_put)
    }

    /// A failure is only logged, because the commit is valid without its copy.
    async fn put_copy(&self, number: u64, json: Bytes) {
        if let Err(error) = self.put_atomically(&layout::copy_path(number), json, PutMode::Overwrite).await {
            warn!(snapshot = number, %error, "could not write the copy of a snapshot");
        }
    }

    /// Returns the JSON of the snapshot. In a large lake, it first writes each inline state to a file of
    /// its own.
    pub(super) async fn encode(&self, mut index: Index) -> Result<Bytes> {
        index.format = index.format.max(1);
        if index.format == 1 {
            let inline = self.json(&index)?;
            if inline.len() <= LARGEST_INLINE_BYTES {
                return Ok(checksum::appended_to_json(&inline));
            }
        }
        index.format = FORMAT_VERSION;
        for (repo, entry) in &mut index.repos {
            let RepoEntry::Inline(state) = entry else { continue };
            let (path, json) = (layout::state_path(repo, &state.writer), self.json(&**state)?);
            let (bytes, writer, mirror) =
                (json.len() as u64, state.writer.clone(), state.source.mirror.clone());
            let checksum = checksum::of(&json);
            self.put_atomically(&layout::store_path(&path)?, json, PutMode::Overwrite).await?;
            *entry = RepoEntry::InFile(StatePointer { state: path, bytes, checksum, writer, mirror });
        }
        Ok(checksum::appended_to_json(&self.json(&index)?))
    }

    fn json(&self, value: &impl serde::Serialize) -> Result<Bytes> {
        serde_json::to_vec(value).map(Bytes::from).map_err(self.unwritable())
    }

    /// Writes a file so that a power failure leaves all of it or none. Returns false if `mode` is `Create`
    /// and the file exists.
    pub(super) async fn put_atomically(&self, path: &Path, bytes: Bytes, mode: PutMode) -> Result<bool> {
        let store = self.store()?;
        let outcome = if self.bucket.is_some() {
            store.put_opts(path, bytes.into(), mode.into()).await.map(drop)
        } else {
            let draft = layout::new_draft_path();
            store.put(&draft, bytes.into()).await.map_err(self.unwritable())?;
            self.sync_to_disk([draft.as_ref()])?;
            let linked = match mode {
                PutMode::Create => store.copy_if_not_exists(&draft, path).await,
                _ => store.copy(&draft, path).await,
            };
            if let Err(error) = store.delete(&draft).await {
                warn!(path = %draft, %error, "could not remove a draft");
            }
            linked
        };
        match outcome {
            Ok(()) => {
                debug!(%path, "wrote a file");
                self.sync_to_disk([path.as_ref()]).map(|()| true)
            }
            Err(object_store::Error::AlreadyExists { .. }) => Ok(false),
            Err(cause) => Err(self.unwritable()(cause)),
        }
    }
}
