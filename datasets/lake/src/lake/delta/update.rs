//! Brings the logs up to date with the newest snapshot. Any number of writers may do so at once.
//!
//! A writer reads a log, then the snapshot, and creates the next version with put-if-absent. So a version
//! never comes from an older snapshot than the version before it. If the snapshot has changed by then, the
//! writer goes round again, because the other writer may have looked at the log before that version was there.

use chrono::Utc;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::path::Path;
use object_store::{ObjectStoreExt, PutMode};
use serde_json::{Value, json};
use tracing::{debug, info, warn};

use super::actions::Action;
use super::embedded_checksum::{BLANK, KEY, filled};
use super::log::Log;
use super::{checkpoint, paths};
use crate::Result;
use crate::lake::store::{REQUESTS_AT_ONCE, none_if_missing};
use crate::lake::{DataFile, Lake, Snapshot, layout};
use crate::tables::{self, Table, Timestamp};

const MOST_ROUNDS: u32 = 100;
/// Each table makes several requests at once too.
const TABLES_AT_ONCE: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Unchanged,
    Written,
    /// Another writer created the version first.
    Outrun,
}

impl Lake {
    /// Returns whether anything was out of date.
    pub(super) async fn update_logs(&self) -> Result<bool> {
        let (mut pending, mut is_changed) = (tables::all().collect::<Vec<&'static Table>>(), false);
        for round in 1..=MOST_ROUNDS {
            let logs = self.read_logs(&pending).await?;
            let snapshot = self.snapshot().await?;
            let updates: Vec<_> = logs.into_iter().map(|log| self.update_log(log, &snapshot)).collect();
            let outcomes: Vec<Outcome> = stream::iter(updates).buffered(TABLES_AT_ONCE).try_collect().await?;
            let has_written = outcomes.contains(&Outcome::Written);
            let has_moved = has_written && self.index().await?.number != snapshot.number;
            is_changed |= has_written;
            let mut outcomes = outcomes.into_iter();
            pending.retain(|_| match outcomes.next() {
                Some(Outcome::Written) => has_moved,
                outcome => outcome == Some(Outcome::Outrun),
            });
            if pending.is_empty() {
                info!(
                    snapshot = snapshot.number,
                    rounds = round,
                    is_changed,
                    "the Delta logs are up to date"
                );
                return Ok(is_changed);
            }
        }
        Err(self.unwritable()("other writers kept changing the Delta logs"))
    }

    async fn update_log(&self, mut log: Log, snapshot: &Snapshot) -> Result<Outcome> {
        let (table, now) = (log.table, Utc::now());
        let files = log.files_to_copy(snapshot);
        let copies: Vec<_> =
            files.iter().map(|file| self.copy_file(file, log.copies.contains_key(&file.path))).collect();
        let copied: Vec<bool> = stream::iter(copies).buffer_unordered(REQUESTS_AT_ONCE).try_collect().await?;

        let actions = log.actions_towards(snapshot, now)?;
        let needs_checkpoint = !actions.is_empty() || !log.is_checkpointed();
        let version = log.newest().map_or(0, |newest| newest + u64::from(!actions.is_empty()));
        if !actions.is_empty() {
            let mut lines = String::new();
            for action in [Action::commit_info(snapshot.number, now)].iter().chain(&actions) {
                lines += &serde_json::to_string(action).map_err(self.unwritable())?;
                lines.push('\n');
            }
            if !self.put_in_log(&paths::commit(table, version), lines.into(), PutMode::Create).await? {
                return Ok(Outcome::Outrun);
            }
            debug!(table = table.name, version, damage = ?log.damage, "wrote a version of a Delta log");
            actions.into_iter().for_each(|action| log.state.apply(action));
        }
        if needs_checkpoint {
            self.put_checkpoint(&log, version, now).await?;
        }

        let mut expired = log.expired_entries(version, now);
        expired.extend(log.expired_copies(snapshot, now)?);
        self.delete(expired).await?;
        Ok(if needs_checkpoint || copied.contains(&true) { Outcome::Written } else { Outcome::Unchanged })
    }

    /// Every version gets one, so that opening a table costs the same however many came before. It also
    /// hides the earlier versions of a damaged log.
    async fn put_checkpoint(&self, log: &Log, version: u64, now: Timestamp) -> Result<()> {
        let rows = log.state.actions(now).into_iter().map(serde_json::to_value);
        let rows: Vec<Value> = rows.collect::<Result<_, _>>().map_err(self.unwritable())?;
        let (path, hint) = (
            paths::checkpoint(log.table, version),
            json!({"version": version, "size": rows.len(), KEY: BLANK}),
        );
        self.put_in_log(&path, checkpoint::encode(&rows)?, PutMode::Create).await?;
        self.put_in_log(&paths::last_checkpoint(log.table), hint.to_string().into(), PutMode::Overwrite)
            .await?;
        Ok(())
    }

    /// Returns false if `mode` is `Create` and the file exists. Nothing is synced to the disk, since the
    /// next writer makes again what a power failure loses.
    async fn put_in_log(&self, path: &Path, bytes: Vec<u8>, mode: PutMode) -> Result<bool> {
        match self.store()?.put_opts(path, filled(bytes).into(), mode.into()).await {
            Ok(_) => Ok(true),
            Err(object_store::Error::AlreadyExists { .. }) => Ok(false),
            Err(cause) => Err(self.unwritable()(cause)),
        }
    }

    /// Returns false if the file is lost. The log lists it anyway, so that a reader fails and does not get
    /// fewer rows.
    async fn copy_file(&self, file: &DataFile, has_bad_copy: bool) -> Result<bool> {
        let (store, live) = (self.store()?, file.location()?);
        let copy = layout::store_path(&paths::copy_of(&file.path))?;
        if has_bad_copy {
            self.delete(vec![copy.clone()]).await?;
        }
        // Another writer may have retired the file since the snapshot was read.
        for source in [live.clone(), layout::retired_path(&live)] {
            let copied = match self.bucket {
                Some(_) => self.copy_in(&*store, &source, &copy).await,
                // A plain copy onto a link to the same file would leave a temporary file behind.
                None => store.copy_if_not_exists(&source, &copy).await,
            };
            match copied {
                Ok(()) | Err(object_store::Error::AlreadyExists { .. }) => return Ok(true),
                // Stores differ in how they refuse to copy a missing file.
                Err(cause) => {
                    if none_if_missing(store.head(&source).await).map_err(self.unreachable())?.is_some() {
                        return Err(self.unwritable()(cause));
                    }
                }
            }
        }
        warn!(path = file.path, "a Delta log lists a file that is missing; `prlake verify` names the damage");
        Ok(false)
    }
}
