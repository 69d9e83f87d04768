//! Where each file of a lake goes.

use object_store::path::Path;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::error::unreadable;
use crate::tables::{self, Table};
use crate::{Error, Result};

const LONGEST_REPO_NAME: usize = 80;
pub(super) const SNAPSHOTS: &str = "_snapshots";
pub(super) const STATES: &str = "_states";
pub(super) const BUNDLES: &str = "_bundles";
pub(super) const LOCKS: &str = "_locks";
pub(super) const LOST: &str = "_lost";
pub(super) const RETIRED: &str = "_retired";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

/// The partition values of a file, below its repository.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Partition {
    /// The value of `branch=`, where the table has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The value of `year=`, where the table has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub year: Option<i64>,
}

impl Partition {
    /// The partition of a branch.
    pub fn of_branch(branch: &str) -> Self {
        Self { branch: Some(branch.to_owned()), year: None }
    }

    /// The partition of a branch and a year.
    pub fn of_year(branch: &str, year: i64) -> Self {
        Self { year: Some(year), ..Self::of_branch(branch) }
    }
}

/// Percent-encodes a name. Readers guess a folder's type from its spelling, so the first letter
/// of what could pass for a number, a date or null is escaped too.
pub(super) fn encode(name: &str) -> String {
    let is_keyword = ["null", "epoch", "infinity", "inf", "__hive_default_partition__"]
        .contains(&name.to_lowercase().as_str());
    let could_be_typed = is_keyword || name.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == '.');
    match name.split_at_checked(1).filter(|_| could_be_typed) {
        Some((first, rest)) => format!("%{:02X}{}", first.as_bytes()[0], utf8_percent_encode(rest, ESCAPED)),
        None => utf8_percent_encode(name, ESCAPED).to_string(),
    }
}

pub(super) fn repo_folder(table: &str, repo: &str) -> String {
    format!("{table}/repo={}", encode(repo))
}

pub(super) fn new_file_path(table: &str, repo: &str, partition: &Partition) -> String {
    let branch = partition.branch.as_deref().map(|branch| format!("/branch={}", encode(branch)));
    let year = partition.year.map(|year| format!("/year={year}"));
    let folder = repo_folder(table, repo) + &branch.unwrap_or_default() + &year.unwrap_or_default();
    format!("{folder}/{}.parquet", uuid::Uuid::new_v4().simple())
}

pub(super) fn new_bundle_path(repo: &str) -> String {
    format!("{}/{}.bundle", repo_folder(BUNDLES, repo), uuid::Uuid::new_v4().simple())
}

/// Where a snapshot or state is written and synced, before it is linked to its place.
pub(super) fn new_draft_path() -> Path {
    format!("{SNAPSHOTS}/{}.draft", uuid::Uuid::new_v4().simple()).into()
}

/// Whether prlake generated this file's name. Other files in a lake are never removed.
pub(super) fn is_own_file(path: &Path) -> bool {
    path.filename().and_then(|name| name.split_once('.')).is_some_and(|(stem, end)| {
        ["parquet", "bundle", "draft"].contains(&end) && uuid::Uuid::try_parse(stem).is_ok()
    })
}

/// The table, repository and partition that a Parquet file's path names.
pub(super) struct ParsedPath {
    pub table: &'static Table,
    pub repo: String,
    pub partition: Partition,
}

pub(super) fn parse(path: &Path) -> Option<ParsedPath> {
    let parts: Vec<&str> = path.as_ref().strip_suffix(".parquet")?.split('/').collect();
    let value = |key: &str| {
        let encoded = parts.iter().find_map(|part| part.strip_prefix(key)?.strip_prefix('='))?;
        Some(percent_decode_str(encoded).decode_utf8_lossy().into_owned())
    };
    let partition =
        Partition { branch: value("branch"), year: value("year").and_then(|year| year.parse().ok()) };
    Some(ParsedPath {
        table: tables::all().find(|table| table.name == parts[0])?,
        repo: value("repo")?,
        partition,
    })
}

/// Takes a path as it is spelt on disk. `Path::from` would escape its `%` again.
pub(super) fn store_path(path: &str) -> Result<Path> {
    Path::parse(path).map_err(unreadable(path))
}

/// Where a file is during its grace period, after a newer snapshot replaced it.
pub(super) fn retired_path(path: &Path) -> Path {
    Path::from(RETIRED).parts().chain(path.parts()).collect()
}

pub(super) fn before_retirement(path: &Path) -> Option<&str> {
    path.as_ref().strip_prefix(RETIRED)?.strip_prefix('/')
}

/// Where a writer puts a file that no snapshot lists, and that it cannot make again.
pub(super) fn lost_path(path: &Path) -> Path {
    Path::from(LOST).parts().chain(path.parts()).collect()
}

pub(super) fn state_path(repo: &str, writer: &str) -> String {
    format!("{}/{}.json", repo_folder(STATES, repo), utf8_percent_encode(writer, ESCAPED))
}

pub(super) fn replaced_path(repo: &str) -> String {
    format!("{LOCKS}/{}.replaced", encode(repo))
}

pub(super) fn lease_folder(repo: &str) -> String {
    repo_folder(LOCKS, repo)
}

pub(super) fn lease_path(repo: &str, generation: u64) -> Result<Path> {
    store_path(&format!("{}/{generation:020}.json", lease_folder(repo)))
}

pub(super) fn snapshot_path(number: u64) -> Path {
    format!("{SNAPSHOTS}/{number:020}.json").into()
}

pub(super) fn copy_path(number: u64) -> Path {
    format!("{SNAPSHOTS}/{number:020}.copy").into()
}

/// The number of a snapshot, of its copy or of a lease.
pub(super) fn number(path: &Path) -> Option<u64> {
    let (stem, _) = path.filename()?.split_once('.').filter(|(_, end)| ["json", "copy"].contains(end))?;
    stem.parse().ok().filter(|&number| number < 1 << 62)
}

/// Refuses a repository name that is blank, too long for a folder or not printable.
pub fn check_name(repo: &str) -> Result<()> {
    if repo.trim().is_empty() || repo.len() > LONGEST_REPO_NAME || repo.contains(char::is_control) {
        return Err(Error::BadName(repo.to_owned()));
    }
    Ok(())
}
