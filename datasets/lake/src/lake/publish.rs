//! Creates the next snapshot, with put-if-absent. That one write is the commit.

use std::time::Duration;

use bytes::Bytes;
use chrono::{TimeDelta, Utc};
use object_store::path::Path;
use object_store::{ObjectStoreExt, PutMode};
use tracing::{debug, warn};

use super::index::{Entry, Index, Pointer};
use super::{FORMAT_VERSION, Lake, layout};
use crate::{Error, Result};

/// How long a replaced file or snapshot stays, for queries that began before.
pub(super) const GRACE: TimeDelta = TimeDelta::hours(1);
/// Every commit writes the whole snapshot, so past this size each repository's state gets a file.
const LARGEST_WHOLE_BYTES: usize = 1 << 20;
const MOST_RACES: u32 = 200;
const MOST_FAILURES: u32 = 3;

impl Lake {
    /// Commits what `edit` makes of the newest snapshot, and returns the number of one that has it.
    ///
    /// A put may fail and yet have landed, so `edit` gives `None` for a snapshot that is as it wants.
    /// After [`Error::CommitUnknown`], a put may still land.
    pub(super) async fn advance(&self, edit: impl Fn(&Index) -> Result<Option<Index>>) -> Result<u64> {
        let (mut has_put, mut races, mut failures) = (false, 0, 0);
        let cause = loop {
            match self.try_to_advance(&edit, &mut has_put).await {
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
    async fn try_to_advance(
        &self,
        edit: &impl Fn(&Index) -> Result<Option<Index>>,
        has_put: &mut bool,
    ) -> Result<Option<u64>> {
        let (began, newest) = (Utc::now(), self.index().await?);
        let Some(next) = edit(&newest)? else {
            self.sync_to_disk([layout::snapshot_path(newest.number).as_ref()])?;
            self.put_copy(newest.number, self.json(&*newest)?).await;
            return Ok(Some(newest.number));
        };
        let (number, json) =
            (newest.number + 1, self.encode(Index { number: newest.number + 1, ..next }).await?);
        *has_put = true;
        // After a long stall, the number may be free only because its snapshot has been removed.
        let is_committed = self.put_snapshot(number, json).await? && Utc::now() - began < GRACE / 2;
        Ok(is_committed.then_some(number))
    }

    /// Gives a new lake its empty snapshot.
    pub(super) async fn found(&self) -> Result<()> {
        let json = self.encode(Index::default()).await?;
        self.put_whole(&layout::snapshot_path(0), json, PutMode::Create).await.map(drop)
    }

    /// Whether the number was free.
    pub(super) async fn put_snapshot(&self, number: u64, json: Bytes) -> Result<bool> {
        let is_put = self.put_whole(&layout::snapshot_path(number), json.clone(), PutMode::Create).await?;
        if is_put {
            self.put_copy(number, json).await;
        }
        Ok(is_put)
    }

    /// The commit stands without its copy.
    async fn put_copy(&self, number: u64, json: Bytes) {
        if let Err(error) = self.put_whole(&layout::copy_path(number), json, PutMode::Overwrite).await {
            warn!(snapshot = number, %error, "could not write the copy of a snapshot");
        }
    }

    /// Writes the states that are to have files, and returns the text of the snapshot.
    pub(super) async fn encode(&self, mut index: Index) -> Result<Bytes> {
        index.format = index.format.max(1);
        if index.format == 1 {
            let whole = self.json(&index)?;
            if whole.len() <= LARGEST_WHOLE_BYTES {
                return Ok(whole);
            }
        }
        index.format = FORMAT_VERSION;
        for (repo, entry) in &mut index.repos {
            let Entry::Whole(state) = entry else { continue };
            let (path, json) = (layout::state_path(repo, &state.writer), self.json(&**state)?);
            let (bytes, writer, mirror) =
                (json.len() as u64, state.writer.clone(), state.source.mirror.clone());
            self.put_whole(&layout::store_path(&path)?, json, PutMode::Overwrite).await?;
            *entry = Entry::Filed(Pointer { state: path, bytes, writer, mirror });
        }
        self.json(&index)
    }

    fn json(&self, value: &impl serde::Serialize) -> Result<Bytes> {
        serde_json::to_vec(value).map(Bytes::from).map_err(self.unwritable())
    }

    /// Writes a file that no power cut leaves half there. Returns false if `mode` found one in place.
    async fn put_whole(&self, path: &Path, bytes: Bytes, mode: PutMode) -> Result<bool> {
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
