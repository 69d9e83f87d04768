//! The actions of the Delta protocol that prlake writes, and the version of a table that they add up to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::embedded_checksum;
use super::{paths, schema};
use crate::Result;
use crate::lake::DataFile;
use crate::lake::publish::GRACE_PERIOD;
use crate::tables::{Table, Timestamp};

/// It needs no table feature, so that any reader can open the tables.
pub(super) const PROTOCOL: Protocol = Protocol { min_reader_version: 1, min_writer_version: 2 };

/// A line of a commit, or a row of a checkpoint.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Action {
    CommitInfo(Value),
    Protocol(Protocol),
    MetaData(Metadata),
    Add(Add),
    Remove(Remove),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Protocol {
    min_reader_version: i32,
    min_writer_version: i32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Metadata {
    id: String,
    name: Option<String>,
    description: Option<String>,
    format: Value,
    schema_string: String,
    partition_columns: Vec<String>,
    created_time: Option<i64>,
    configuration: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Add {
    pub path: String,
    partition_values: BTreeMap<String, Option<String>>,
    size: u64,
    modification_time: i64,
    data_change: bool,
    stats: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Remove {
    path: String,
    deletion_timestamp: Option<i64>,
    data_change: bool,
}

impl Action {
    /// `None` for an action that says nothing about the table's rows.
    pub fn parse(line: Map<String, Value>) -> serde_json::Result<Option<Self>> {
        let Some((name, value)) = line.into_iter().find(|(_, value)| !value.is_null()) else {
            return Ok(None);
        };
        Ok(Some(match name.as_str() {
            "protocol" => Self::Protocol(serde_json::from_value(value)?),
            "metaData" => Self::MetaData(serde_json::from_value(value)?),
            "add" => Self::Add(serde_json::from_value(value)?),
            "remove" => Self::Remove(serde_json::from_value(value)?),
            _ => return Ok(None),
        }))
    }

    /// What a reader shows as the table's history.
    pub fn commit_info(snapshot: u64, now: Timestamp) -> Self {
        Self::CommitInfo(json!({
            "timestamp": now.timestamp_millis(),
            "operation": "WRITE",
            "operationParameters": {},
            "engineInfo": concat!("prlake/", env!("CARGO_PKG_VERSION")),
            "prlakeSnapshot": snapshot,
            embedded_checksum::KEY: embedded_checksum::BLANK,
        }))
    }
}

impl Metadata {
    /// The table as this release declares it. It keeps the identity that it has in the log.
    pub fn of(table: &Table, logged: Option<&Self>, now: Timestamp) -> Result<Self> {
        let retention = format!("interval {} minutes", GRACE_PERIOD.num_minutes());
        Ok(Self {
            id: logged.map_or_else(|| uuid::Uuid::new_v4().to_string(), |logged| logged.id.clone()),
            name: Some(table.name.into()),
            description: Some(table.about.into()),
            format: json!({"provider": "parquet", "options": {}}),
            schema_string: schema::schema_string(table)?,
            partition_columns: table.partition_columns().iter().map(|column| column.name.into()).collect(),
            created_time: logged.map_or(Some(now.timestamp_millis()), |logged| logged.created_time),
            configuration: json!({"delta.deletedFileRetentionDuration": retention}),
        })
    }
}

impl Add {
    pub fn of(table: &Table, repo: &str, file: &DataFile, now: Timestamp) -> Self {
        let year = file.partition.year.map(|year| year.to_string());
        let names = table.partition_columns().iter().map(|column| column.name.to_owned());
        Self {
            path: paths::uri(&file.path),
            partition_values: names.zip([Some(repo.into()), file.partition.branch.clone(), year]).collect(),
            size: file.bytes,
            modification_time: now.timestamp_millis(),
            data_change: true,
            stats: Some(json!({"numRecords": file.rows}).to_string()),
        }
    }

    /// Whether both tell a reader the same about a file.
    pub fn agrees_with(&self, other: &Self) -> bool {
        (&self.partition_values, self.size, &self.stats)
            == (&other.partition_values, other.size, &other.stats)
    }

    pub fn repo(&self) -> Option<&str> {
        self.partition_values.get("repo")?.as_deref()
    }
}

impl Remove {
    pub fn of(path: &str, now: Timestamp) -> Self {
        Self { path: path.into(), deletion_timestamp: Some(now.timestamp_millis()), data_change: true }
    }

    /// Whether a reader of an earlier version may still need the file.
    pub fn is_recent(&self, now: Timestamp) -> bool {
        self.deletion_timestamp.is_some_and(|time| time > (now - GRACE_PERIOD).timestamp_millis())
    }
}

/// One version of a Delta table. Files are keyed by their URI.
#[derive(Debug, Default)]
pub(super) struct TableState {
    pub protocol: Option<Protocol>,
    pub metadata: Option<Metadata>,
    pub files: BTreeMap<String, Add>,
    pub tombstones: BTreeMap<String, Remove>,
}

impl TableState {
    pub fn apply(&mut self, action: Action) {
        match action {
            Action::CommitInfo(_) => {}
            Action::Protocol(protocol) => self.protocol = Some(protocol),
            Action::MetaData(metadata) => self.metadata = Some(metadata),
            Action::Add(add) => {
                self.tombstones.remove(&add.path);
                self.files.insert(add.path.clone(), add);
            }
            Action::Remove(remove) => {
                self.files.remove(&remove.path);
                self.tombstones.insert(remove.path.clone(), remove);
            }
        }
    }

    /// The rows of its checkpoint.
    pub fn actions(&self, now: Timestamp) -> Vec<Action> {
        let files = self.files.values().map(|add| Action::Add(Add { data_change: false, ..add.clone() }));
        let recent = self.tombstones.values().filter(|remove| remove.is_recent(now));
        let tombstones = recent.map(|remove| Action::Remove(Remove { data_change: false, ..remove.clone() }));
        let head = [self.protocol.map(Action::Protocol), self.metadata.clone().map(Action::MetaData)];
        head.into_iter().flatten().chain(files).chain(tombstones).collect()
    }
}
