//! A bucket charges a round trip for each file, and a table has one for each branch and year. So a
//! table's small files are also stored end to end in **bundles**, which a cold question reads instead.

use object_store::path::Path;

use super::snapshot::InBundle;
use super::{DataFile, layout};
use crate::Result;

/// No name of a file or partition has this character unescaped.
const SEPARATOR: &str = "/@";

impl DataFile {
    /// The path by which [`Lake::reader`](super::Lake::reader) reads it in the fewest requests.
    pub fn reading_path(&self) -> Result<Path> {
        let Some(InBundle { path, offset }) = &self.bundle else { return self.location() };
        layout::store_path(&format!("{}{SEPARATOR}{offset}/{path}", self.path))
    }
}

/// The file that a reading path stands for, and its bundle and offset.
pub(super) fn split(location: &Path) -> (Path, Option<(Path, u64)>) {
    let parts = location.as_ref().split_once(SEPARATOR).and_then(|(own, rest)| {
        let (offset, bundle) = rest.split_once('/')?;
        Some((Path::parse(own).ok()?, Some((Path::parse(bundle).ok()?, offset.parse().ok()?))))
    });
    parts.unwrap_or_else(|| (location.clone(), None))
}
