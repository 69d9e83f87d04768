//! The file that says what a lake holds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Partition, checksum};
use crate::Result;
use crate::forge::ForgeState;
use crate::tables::{Day, FROM_GIT, LEDGER, Table, Timestamp};

/// The newest lake format. A lake has format 1 until its snapshot outgrows one file.
pub const FORMAT_VERSION: u32 = 2;

/// One committed state of a lake.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// The version of the lake format.
    pub format: u32,
    /// Counts up from 1.
    pub number: u64,
    /// The repositories, by name.
    pub repos: BTreeMap<String, RepoState>,
}

/// What a lake holds of one repository.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RepoState {
    /// The id of the writer that committed this state. It fences out one that began earlier.
    pub writer: String,
    /// Where and how the repository was read.
    pub source: Source,
    /// The files of each table.
    pub tables: BTreeMap<String, Vec<DataFile>>,
    /// The days that have a stored report, and the branches that it covers, perhaps with no rows.
    pub reports: BTreeMap<Day, Vec<String>>,
    /// How each stored report was made. Those of the first release have no entry.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub report_details: BTreeMap<Day, ReportDetails>,
    /// Replaced files that running queries may still read, and when each was replaced.
    pub retired: BTreeMap<String, Timestamp>,
    /// How far its forge has been read, once a sync was tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forge: Option<ForgeState>,
    /// The linked trackers, the primary first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trackers: Vec<Tracker>,
    /// What its ledger was made from, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ledger: Option<LedgerStamps>,
    /// What its metrics were made from, if it has any: `metrics_sources`, a space, and a hash of the SQL and the teams.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metrics: Option<String>,
}

/// Hashes of what a ledger was made from. A question reads the ledger only while they hold.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LedgerStamps {
    /// Of the SQL and the settings.
    pub rules: String,
    /// Of the paths of the files that it was made from.
    pub sources: String,
    /// Of the paths of its own files.
    pub files: String,
    /// Of the dismissals.
    pub dismissals: String,
}

/// What the rows of a stored report do not say.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ReportDetails {
    /// Its scope, unless that was the default.
    pub scope: Option<String>,
    /// Its depth.
    pub depth: Option<String>,
    /// The start of its time range.
    pub since: Option<Timestamp>,
    /// The commit at the tip of each branch.
    pub tips: BTreeMap<String, String>,
    /// What it could not check, each with its cause.
    pub skipped: Vec<(String, String)>,
    /// For each branch, the gaps that it left out because they touch no source.
    pub without_source: BTreeMap<String, i64>,
    /// For each branch, the open rows of wanted fixes that lie before its time range.
    pub before_range: BTreeMap<String, i64>,
}

/// What a tracker's records are.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Holds {
    /// Issues and pull requests, in `tracker_items`.
    #[default]
    Items,
    /// CI runs, in `builds`.
    Builds,
}

/// A linked tracker, and how its last reading went.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Tracker {
    /// Its name.
    pub name: String,
    /// Its file. `None` for GitHub's issues.
    pub path: Option<PathBuf>,
    /// What its records are.
    pub holds: Holds,
    /// The heading of each field that has an unusual one.
    pub columns: BTreeMap<String, String>,
    /// The size and time of the file that was read.
    pub version: Option<String>,
    /// How many records that had.
    pub records: u64,
    /// When it was read.
    pub read_at: Option<Timestamp>,
    /// Why the last try failed, if it did.
    pub last_error: Option<String>,
    /// When a try last failed.
    pub failed_at: Option<Timestamp>,
    /// How many tries in a row have failed.
    pub failures: u32,
}

/// What ingest remembers from one run to the next.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Source {
    /// The git directory that was read.
    pub mirror: PathBuf,
    /// The trunk's root commits, which identify the repository.
    pub roots: Vec<String>,
    /// The trunk, if it was named.
    pub trunk: Option<String>,
    /// The patterns of the branches that were named.
    pub branches: BTreeSet<String>,
    /// The other branches that may be the trunk, if it was only a guess.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_trunks: Vec<String>,
    /// The ingested branch that each `remote/branch` stands for.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub branch_aliases: BTreeMap<String, String>,
    /// The bound on diffs, if there is one.
    pub since: Option<Timestamp>,
    /// The version of the rules that turned diffs into rows.
    pub reader_version: u32,
    /// A hash of the lines of `.gitattributes` that gave files their class, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attributes: Option<String>,
    /// A hash of the refs and options that were read. While it is unchanged, there is nothing new to
    /// ingest.
    pub fingerprint: String,
    /// The text of prlake's own files at the trunk's tip, by path.
    pub committed_files: BTreeMap<String, String>,
    /// When an ingest last found something new.
    #[serde(default)]
    pub ingested_at: Option<Timestamp>,
    /// The project that it is a fork of, if one was named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upstream: Option<Upstream>,
}

/// The branch of another project, from which a fork takes fixes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Upstream {
    /// How to find it again: `remote/branch`, or a path or URL with any `#branch`. It has no credentials.
    pub location: String,
    /// Its name in the lake.
    pub branch: String,
    /// The clone's remote that has it.
    pub remote: Option<String>,
    /// Or else the git directory that has it.
    pub git_dir: Option<PathBuf>,
}

/// One Parquet file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DataFile {
    /// Its path below the lake, as spelt on disk.
    pub path: String,
    /// Its partition values, decoded.
    #[serde(flatten)]
    pub partition: Partition,
    /// Its size.
    pub bytes: u64,
    /// How many rows it has.
    pub rows: u64,
    /// A hash of its rows, by which ingest sees that a partition need not be written again. For a
    /// file of terms, the name of the file that it was made from. For a file of the ledger, which rows it has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// The XXH3 of its bytes. The files of early releases have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) checksum: Option<String>,
    /// That of each of its blocks, if it has several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) blocks: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) bundle: Option<BundleSlot>,
}

/// The bundle that has a copy of a file, and where in it the copy starts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct BundleSlot {
    pub path: String,
    pub offset: u64,
}

impl DataFile {
    pub(super) fn new(path: String, partition: Partition, bytes: &[u8], rows: u64) -> Self {
        let (checksum, blocks) = (Some(checksum::of(bytes)), checksum::of_blocks(bytes));
        Self {
            path,
            partition,
            bytes: bytes.len() as u64,
            rows,
            digest: None,
            checksum,
            blocks,
            bundle: None,
        }
    }

    pub(super) fn has_checksum_of(&self, bytes: &[u8]) -> bool {
        self.checksum.as_ref().is_none_or(|own| *own == checksum::of(bytes))
    }

    /// Its path in the lake's store.
    pub fn location(&self) -> Result<object_store::path::Path> {
        super::layout::store_path(&self.path)
    }
}

impl Source {
    /// Makes the next ingest read the whole repository again, with the same options.
    pub fn read_again(&mut self) {
        (self.reader_version, self.fingerprint) = Default::default();
    }
}

impl RepoState {
    /// The files of one table.
    pub fn files(&self, table: &Table) -> &[DataFile] {
        self.tables.get(table.name).map_or(&[], Vec::as_slice)
    }

    /// Whether a repair has marked its tables of git to be read again.
    pub fn needs_ingest(&self) -> bool {
        self.source.fingerprint.is_empty() && FROM_GIT.iter().any(|table| !self.files(table).is_empty())
    }

    /// Leaves it with no ledger.
    #[doc(hidden)]
    pub fn drop_ledger(&mut self) {
        self.ledger = None;
        self.tables.retain(|name, _| LEDGER.iter().all(|table| table.name != name));
    }

    /// The paths of its files and their bundles.
    pub(super) fn paths(&self) -> BTreeSet<&str> {
        let files = || self.tables.values().flatten();
        let bundles = files().filter_map(|file| Some(file.bundle.as_ref()?.path.as_str()));
        files().map(|file| file.path.as_str()).chain(bundles).collect()
    }
}
