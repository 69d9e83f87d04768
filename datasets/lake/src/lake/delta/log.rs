//! Reads what a table's folder in `_delta/` holds: the newest version of its log, and its copies.

use std::collections::BTreeMap;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::ObjectMeta;
use object_store::path::Path;
use serde_json::{Map, Value};

use super::actions::{Action, PROTOCOL, TableState};
use super::{checkpoint, embedded_checksum, paths};
use crate::error::unreadable;
use crate::lake::Lake;
use crate::lake::store::REQUESTS_AT_ONCE;
use crate::tables::Table;
use crate::{Error, Result};

pub(super) struct Log {
    pub table: &'static Table,
    /// The log's files, each with its version, oldest first.
    pub entries: Vec<(u64, ObjectMeta)>,
    /// The version that `_last_checkpoint` names.
    pub last_checkpoint: Option<u64>,
    /// The size of each copy, by the path of its original.
    pub copies: BTreeMap<String, u64>,
    /// The newest version. It is empty if the log is missing or damaged.
    pub state: TableState,
    /// The file that keeps the log from being read, and why.
    pub damage: Option<(String, String)>,
}

impl Log {
    pub fn newest(&self) -> Option<u64> {
        self.entries.last().map(|(version, _)| *version)
    }

    /// Oldest first.
    pub fn checkpoints(&self) -> impl Iterator<Item = &(u64, ObjectMeta)> {
        self.entries.iter().filter(|(version, file)| file.location == paths::checkpoint(self.table, *version))
    }

    fn newest_checkpoint(&self) -> Option<u64> {
        self.checkpoints().last().map(|(version, _)| *version)
    }

    /// Whether the newest version has a checkpoint, and `_last_checkpoint` names it.
    pub fn is_checkpointed(&self) -> bool {
        self.newest_checkpoint() == self.newest() && self.last_checkpoint == self.newest()
    }
}

impl Lake {
    pub(super) async fn read_logs(&self, tables: &[&'static Table]) -> Result<Vec<Log>> {
        let reads: Vec<_> = tables.iter().map(|table| self.read_log(table)).collect();
        stream::iter(reads).buffered(REQUESTS_AT_ONCE).try_collect().await
    }

    async fn read_log(&self, table: &'static Table) -> Result<Log> {
        let (mut entries, mut copies) = (Vec::new(), BTreeMap::new());
        for file in self.list(&paths::table_folder(table)).await? {
            if let Some(version) = paths::version_of(&file.location) {
                entries.push((version, file));
            } else if let Some(original) = paths::original_of(&file.location) {
                copies.insert(original.to_owned(), file.size);
            }
        }
        entries.sort_by_key(|(version, _)| *version);
        let mut log =
            Log { table, entries, last_checkpoint: None, copies, state: TableState::default(), damage: None };
        let Some(newest) = log.newest() else { return Ok(log) };
        let hint = self.side_file(paths::last_checkpoint(table).as_ref()).await?;
        let hint = hint.filter(|json| embedded_checksum::check(json).is_ok());
        log.last_checkpoint =
            hint.and_then(|json| serde_json::from_slice::<Value>(&json).ok()?["version"].as_u64());
        match self.replay(table, log.newest_checkpoint(), newest).await {
            Ok(state) => log.state = state,
            Err(Error::LakeRead { file, cause }) => log.damage = Some((file, cause)),
            Err(error) => return Err(error),
        }
        Ok(log)
    }

    pub(super) async fn get_checked(&self, path: &Path) -> Result<Bytes> {
        let bytes = self.get(path).await?;
        embedded_checksum::check(&bytes).map_err(unreadable(path))?;
        Ok(bytes)
    }

    async fn replay(&self, table: &Table, checkpoint: Option<u64>, newest: u64) -> Result<TableState> {
        let mut state = TableState::default();
        if let Some(version) = checkpoint {
            let path = paths::checkpoint(table, version);
            let rows = checkpoint::decode(self.get_checked(&path).await?).map_err(unreadable(&path))?;
            apply_all(&mut state, rows).map_err(unreadable(&path))?;
        }
        // The checkpoint's own commit adds nothing, but readers open it too, so it has to be sound.
        for version in checkpoint.unwrap_or(0)..=newest {
            let path = paths::commit(table, version);
            let json = self.get_checked(&path).await?;
            let lines = serde_json::Deserializer::from_slice(&json).into_iter();
            let lines: Vec<_> = lines.collect::<Result<_, _>>().map_err(unreadable(&path))?;
            if lines.is_empty() {
                return Err(unreadable(&path)("it is empty"));
            }
            apply_all(&mut state, lines).map_err(unreadable(&path))?;
        }
        if state.protocol != Some(PROTOCOL) {
            return Err(unreadable(paths::log_folder(table))(
                "its protocol is not the one that prlake writes",
            ));
        }
        Ok(state)
    }
}

fn apply_all(state: &mut TableState, lines: Vec<Map<String, Value>>) -> serde_json::Result<()> {
    for line in lines {
        if let Some(action) = Action::parse(line)? {
            state.apply(action);
        }
    }
    Ok(())
}
