//! Each file in a bucket costs a round trip, and a table has a file for each branch and year. So a table's
//! small files are also concatenated into **bundles**, which a query with a cold cache reads instead.

use object_store::path::Path;

use super::snapshot::BundleSlot;
use super::{DataFile, layout};
use crate::Result;

/// Separates a file's path from its bundle's. File and partition names always escape `@`.
const SEPARATOR: &str = "/@";

impl DataFile {
    /// The path by which [`Lake::reader`](super::Lake::reader) reads it in the fewest requests.
    pub fn reading_path(&self) -> Result<Path> {
        let Some(BundleSlot { path, offset }) = &self.bundle else { return self.location() };
        layout::store_path(&format!("{}{SEPARATOR}{offset}/{path}", self.path))
    }
}

/// Splits a reading path into the file's own path and, if it has one, its bundle and offset.
pub(super) fn split(location: &Path) -> (Path, Option<(Path, u64)>) {
    let parts = location.as_ref().split_once(SEPARATOR).and_then(|(own, rest)| {
        let (offset, bundle) = rest.split_once('/')?;
        Some((Path::parse(own).ok()?, Some((Path::parse(bundle).ok()?, offset.parse().ok()?))))
    });
    parts.unwrap_or_else(|| (location.clone(), None))
}
