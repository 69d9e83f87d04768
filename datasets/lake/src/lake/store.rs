//! The operations on a lake's store, with errors that tell damage from a store that is out of reach.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::local::LocalFileSystem;
use object_store::memory::InMemory;
use object_store::path::Path;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};

use super::{Lake, layout};
use crate::error::{Cause, flatten, unreadable};
use crate::{Error, Result};

/// How many requests one step makes at once.
pub(super) const REQUESTS_AT_ONCE: usize = 16;
pub(super) const MISSING: &str = "it is missing";
/// Marks a store's error whose source is an [`Error::LakeRead`].
pub(super) const DAMAGED: &str = "lake";

impl Lake {
    pub(super) fn store(&self) -> Result<Arc<dyn ObjectStore>> {
        match &self.bucket {
            Some(bucket) => Ok(bucket.clone()),
            None if !self.root.exists() => Ok(Arc::new(InMemory::new())),
            None => {
                let store = LocalFileSystem::new_with_prefix(&self.root).map_err(self.unreachable())?;
                Ok(Arc::new(store.with_automatic_cleanup(true)))
            }
        }
    }

    pub(super) async fn list(&self, folder: &str) -> Result<Vec<ObjectMeta>> {
        self.store()?.list(Some(&layout::store_path(folder)?)).try_collect().await.map_err(self.unreachable())
    }

    pub(super) async fn list_all(&self, folders: Vec<String>) -> Result<Vec<ObjectMeta>> {
        let lists = stream::iter(folders).map(|folder| async move { self.list(&folder).await });
        lists.buffered(REQUESTS_AT_ONCE).try_concat().await
    }

    pub(super) async fn get(&self, path: &Path) -> Result<Bytes> {
        let store = self.store()?;
        async { store.get(path).await?.bytes().await }.await.map_err(self.read_error(path))
    }

    /// Copies a file, if it is there.
    pub(super) async fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        none_if_missing(self.copy_in(&*self.store()?, from, to).await).map(drop).map_err(self.unwritable())
    }

    /// Azure may still be copying when it answers, so there the bytes pass through this process.
    pub(super) async fn copy_in(
        &self,
        store: &dyn ObjectStore,
        from: &Path,
        to: &Path,
    ) -> object_store::Result<()> {
        if ["az:", "abfs:", "abfss:"].iter().any(|scheme| self.root.starts_with(scheme)) {
            store.put(to, store.get(from).await?.bytes().await?.into()).await.map(drop)
        } else {
            store.copy(from, to).await
        }
    }

    /// Removes those of the files that are there.
    pub(super) async fn delete(&self, paths: Vec<Path>) -> Result<()> {
        let mut deleted = self.store()?.delete_stream(stream::iter(paths).map(Ok).boxed());
        while let Some(outcome) = deleted.next().await {
            none_if_missing(outcome).map_err(self.unwritable())?;
        }
        Ok(())
    }

    /// Flushes files and their folders. The local store does not, and a power failure must not leave a
    /// snapshot without its files.
    pub(super) fn sync_to_disk<'a>(&self, files: impl IntoIterator<Item = &'a str>) -> Result<()> {
        // Only Unix can sync through a handle that is open for reading.
        if self.bucket.is_some() || !cfg!(unix) {
            return Ok(());
        }
        let with_folders: BTreeSet<_> =
            files.into_iter().flat_map(|file| std::path::Path::new(file).ancestors()).collect();
        let sync = |path| std::fs::File::open(self.root.join(path))?.sync_all();
        with_folders.into_iter().rev().try_for_each(sync).map_err(self.unwritable())
    }

    /// The files below `folder` that no snapshot lists, such as the worker's, with their paths.
    pub async fn side_files(&self, folder: &str) -> Result<Vec<(String, Bytes)>> {
        let paths = self.list(folder).await?.into_iter().map(|file| String::from(file.location));
        let reads = stream::iter(paths)
            .map(|path| async move { Ok(self.side_file(&path).await?.map(|bytes| (path, bytes))) });
        reads.buffered(REQUESTS_AT_ONCE).filter_map(|read| async { read.transpose() }).try_collect().await
    }

    /// One such file, if it is there.
    pub async fn side_file(&self, path: &str) -> Result<Option<Bytes>> {
        match self.get(&layout::store_path(path)?).await {
            Err(Error::LakeRead { .. }) => Ok(None),
            read => read.map(Some),
        }
    }

    /// Replaces such a file at once, or removes it if there are no `bytes`.
    pub async fn set_side_file(&self, path: &str, bytes: Option<Vec<u8>>) -> Result<()> {
        let path = layout::store_path(path)?;
        let Some(bytes) = bytes else { return self.delete(vec![path]).await };
        if self.bucket.is_none() {
            std::fs::create_dir_all(&self.root).map_err(self.unwritable())?;
        }
        self.store()?.put(&path, bytes.into()).await.map(drop).map_err(self.unwritable())
    }

    /// Classifies a failed read of `file`. An unreachable bucket is not damage to the file.
    pub(super) fn read_error(&self, file: impl Display) -> impl Fn(object_store::Error) -> Error {
        move |cause| match cause {
            object_store::Error::NotFound { .. } => unreadable(&file)(MISSING),
            object_store::Error::Generic { store: DAMAGED, source } => source
                .downcast()
                .map_or_else(|other| unreadable(&file)(other.to_string()), |own: Box<Error>| *own),
            cause if self.bucket.is_some() => self.unreachable()(cause),
            cause => unreadable(&file)(cause),
        }
    }

    pub(super) fn unreachable<E: Cause>(&self) -> impl Fn(E) -> Error {
        |cause| Error::LakeUnreachable { lake: self.to_string(), cause: flatten(cause) }
    }

    pub(super) fn unwritable<E: Cause>(&self) -> impl Fn(E) -> Error {
        |cause| Error::LakeWrite { lake: self.root.clone(), cause: flatten(cause) }
    }
}

pub(super) fn none_if_missing<T>(outcome: object_store::Result<T>) -> object_store::Result<Option<T>> {
    match outcome {
        Err(object_store::Error::NotFound { .. }) => Ok(None),
        outcome => outcome.map(Some),
    }
}
