//! The path by which a query reads a file. It carries what the snapshot knows of the file, since the store may be on
//! another machine of a cluster: `<path>/@<size>-<checksums>`, and for a copy in a bundle also `/<offset>/<bundle>`.

use object_store::path::Path;

use super::checksum::Blocks;
use super::snapshot::BundleSlot;
use super::{DataFile, layout};
use crate::Result;

/// File and partition names always escape `@`.
const SEPARATOR: &str = "/@";

impl DataFile {
    /// The path by which [`Lake::reader`](super::Lake::reader) reads it in the fewest requests, and checks its bytes.
    pub fn reading_path(&self) -> Result<Path> {
        let checksums = self.blocks.as_deref().or(self.checksum.as_deref()).unwrap_or_default();
        of(&self.path, self.bytes, checksums, self.bundle.as_ref())
    }
}

/// With no `checksums`, the file is read unchecked.
pub(super) fn of(path: &str, size: u64, checksums: &str, bundle: Option<&BundleSlot>) -> Result<Path> {
    let copy = bundle.map(|BundleSlot { path, offset }| format!("/{offset}/{path}"));
    layout::store_path(&format!("{path}{SEPARATOR}{size}-{checksums}{}", copy.unwrap_or_default()))
}

pub(super) struct ReadingPath {
    /// The file's own path.
    pub own: Path,
    pub blocks: Option<Blocks>,
    /// The bundle that has a copy, and where that starts.
    pub bundle: Option<(Path, u64)>,
}

impl ReadingPath {
    /// A plain path has neither blocks nor a bundle.
    pub fn parse(location: &Path) -> Self {
        let parsed = || {
            let (own, rest) = location.as_ref().split_once(SEPARATOR)?;
            let mut parts = rest.splitn(3, '/');
            let (size, checksums) = parts.next()?.split_once('-')?;
            let blocks = Blocks { size: size.parse().ok()?, checksums: checksums.to_owned() };
            let copy = parts.next().zip(parts.next());
            Some(Self {
                own: Path::parse(own).ok()?,
                blocks: Some(blocks).filter(|_| !checksums.is_empty()),
                bundle: copy
                    .and_then(|(offset, bundle)| Some((Path::parse(bundle).ok()?, offset.parse().ok()?))),
            })
        };
        parsed().unwrap_or_else(|| Self { own: location.clone(), blocks: None, bundle: None })
    }
}
