//! Where the logs and the copies go.

use object_store::path::Path;

use crate::lake::layout;
use crate::tables::Table;

pub(super) const DELTA: &str = "_delta";
const LOG: &str = "_delta_log";
const VERSION_DIGITS: usize = 20;

/// The folder that a Delta reader opens.
pub(super) fn table_folder(table: &Table) -> String {
    format!("{DELTA}/{}", table.name)
}

pub(super) fn log_folder(table: &Table) -> String {
    format!("{}/{LOG}", table_folder(table))
}

pub(super) fn commit(table: &Table, version: u64) -> Path {
    format!("{}/{version:020}.json", log_folder(table)).into()
}

pub(super) fn checkpoint(table: &Table, version: u64) -> Path {
    format!("{}/{version:020}.checkpoint.parquet", log_folder(table)).into()
}

pub(super) fn last_checkpoint(table: &Table) -> Path {
    format!("{}/_last_checkpoint", log_folder(table)).into()
}

fn is_in_log(path: &Path) -> bool {
    path.as_ref().split('/').nth(2) == Some(LOG)
}

/// The version that a file of a log belongs to.
pub(super) fn version_of(path: &Path) -> Option<u64> {
    let (digits, _) = path.filename().filter(|_| is_in_log(path))?.split_once('.')?;
    digits.parse().ok().filter(|&version| digits.len() == VERSION_DIGITS && version < 1 << 62)
}

pub(super) fn copy_of(original: &str) -> String {
    format!("{DELTA}/{original}")
}

/// The path of the file that `path` is a copy of, if it is one.
pub(super) fn original_of(path: &Path) -> Option<&str> {
    path.as_ref().strip_prefix(DELTA)?.strip_prefix('/').filter(|_| layout::is_own_file(path))
}

/// Whether a file below `_delta/` is a copy or part of a log. Others are never removed.
pub(super) fn is_own(path: &Path) -> bool {
    is_in_log(path) || original_of(path).is_some()
}

/// How a log names a file: by a URI below the table's folder. The folders' names are percent-encoded
/// already, so only `%` is left to escape.
pub(super) fn uri(original: &str) -> String {
    original.split_once('/').map_or(original, |(_table, rest)| rest).replace('%', "%25")
}
