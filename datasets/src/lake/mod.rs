//! The lake: immutable Parquet files, and the snapshots that commit them.

mod layout;
mod lock;
mod parquet_file;
mod reader;
mod snapshot;
mod terms;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use futures::TryStreamExt;
use object_store::local::LocalFileSystem;
use object_store::memory::InMemory;
use object_store::{ObjectStore, ObjectStoreExt};

pub use layout::Partition;
pub use snapshot::{DataFile, FORMAT_VERSION, Holds, RepoState, Snapshot, Source, Tracker};
pub use writer::Writer;

use crate::error::unreadable;
use crate::{Error, Result};

/// A place that holds the tables of any number of repositories.
#[derive(Debug, Clone)]
pub struct Lake {
    root: PathBuf,
}

impl Lake {
    /// Names a lake by its folder or `file:` URL. Nothing is created until it is written to.
    pub fn at(location: impl AsRef<Path>) -> Result<Self> {
        let location = location.as_ref();
        let unsupported = || Error::UnsupportedLake(location.display().to_string());
        let folder = match location.to_str().filter(|text| text.contains("://")) {
            Some(url) => {
                let url = url::Url::parse(url).ok().filter(|url| url.scheme() == "file");
                url.and_then(|url| url.to_file_path().ok()).ok_or_else(unsupported)?
            }
            None => location.to_owned(),
        };
        let root = std::path::absolute(folder).map_err(|_| unsupported())?;
        if root.exists() && !root.is_dir() {
            return Err(unsupported());
        }
        Ok(Self { root })
    }

    /// The lake's folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A read-only store in which the paths of a snapshot resolve, also for a while after a newer
    /// snapshot has replaced them.
    pub fn reader(&self) -> Result<Arc<dyn ObjectStore>> {
        Ok(Arc::new(reader::Reader(self.store()?)))
    }

    fn store(&self) -> Result<Arc<dyn ObjectStore>> {
        if !self.root.exists() {
            return Ok(Arc::new(InMemory::new()));
        }
        let store = LocalFileSystem::new_with_prefix(&self.root).map_err(unreadable(self.root.display()))?;
        Ok(Arc::new(store.with_automatic_cleanup(true)))
    }

    /// The newest snapshot. A lake that was never written has an empty one, numbered 0.
    pub async fn snapshot(&self) -> Result<Snapshot> {
        Ok(self.snapshot_unless("").await?.unwrap_or_default().1)
    }

    /// The newest snapshot and its version, unless that is `known`. An empty lake's version is empty.
    pub async fn snapshot_unless(&self, known: &str) -> Result<Option<(String, Snapshot)>> {
        let store = self.store()?;
        let folder = layout::SNAPSHOTS.into();
        let listed: Vec<_> = store.list(Some(&folder)).try_collect().await.map_err(unreadable(&folder))?;
        let numbered =
            listed.iter().filter_map(|file| Some((layout::snapshot_number(&file.location)?, file)));
        let Some((number, file)) = numbered.max_by_key(|numbered| numbered.0) else {
            return Ok((!known.is_empty()).then(Default::default));
        };
        // A lake that was made anew uses the same numbers again.
        let version = format!("{number} {} {:?}", file.last_modified, file.e_tag);
        if version == known {
            return Ok(None);
        }
        let path = layout::snapshot_path(number);
        let file = store.get(&path).await.map_err(unreadable(&path))?;
        Ok(Some((version, Snapshot::parse(path.as_ref(), &file.bytes().await.map_err(unreadable(&path))?)?)))
    }

    /// Reads the named columns of a file, or all of them if none is named. It takes no lock.
    pub async fn read(&self, file: &DataFile, columns: &[&str]) -> Result<RecordBatch> {
        let path = file.location()?;
        let found = self.reader()?.get(&path).await.map_err(unreadable(&path))?;
        let bytes = found.bytes().await.map_err(unreadable(&path))?;
        parquet_file::decode(bytes, columns).map_err(unreadable(&path))
    }

    /// Whether a writer of `repo` is at work, or was cut before it had cleaned up.
    pub fn has_unfinished_writer(&self, repo: &str) -> bool {
        lock::holder(&self.root, repo).is_some()
    }

    fn unwritable<E: std::fmt::Display>(&self) -> impl Fn(E) -> Error {
        |cause| Error::LakeWrite { lake: self.root.clone(), cause: cause.to_string() }
    }
}
