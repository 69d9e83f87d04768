//! The store through which queries read a lake.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;
use bytes::Bytes;
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use object_store::path::Path;
use object_store::{
    CopyOptions, Error, GetOptions, GetRange, GetResult, GetResultPayload, ListResult, MultipartUpload,
    ObjectMeta, ObjectStore, ObjectStoreExt, PutMultipartOptions, PutOptions, PutPayload, PutResult, Result,
};
use tracing::warn;

use super::cache::Cache;
use super::checksum::{Blocks, DIFFERS};
use super::reading_path::ReadingPath;
use super::store::{DAMAGED, MISSING};
use super::{DataFile, Lake, layout, parquet_file};
use crate::error::unreadable;

/// Never writes, checks what it reads, and still finds a file that an ingest has retired since the query began.
#[derive(Debug)]
struct Reader {
    store: Arc<dyn ObjectStore>,
    cache: Option<Arc<Cache>>,
}

impl Lake {
    /// A read-only store in which the paths of a snapshot resolve, also for a while after a newer
    /// snapshot has replaced them.
    pub fn reader(&self) -> crate::Result<Arc<dyn ObjectStore>> {
        Ok(Arc::new(Reader { store: self.store()?, cache: self.cache.clone() }))
    }

    /// Reads the named columns of a file, or all of them if none is named. It takes no lock.
    pub async fn read(&self, file: &DataFile, columns: &[&str]) -> crate::Result<RecordBatch> {
        parquet_file::decode(self.bytes(file).await?, columns).map_err(unreadable(&file.path))
    }

    pub(super) async fn bytes(&self, file: &DataFile) -> crate::Result<Bytes> {
        let bytes = self.reader()?.get_range(&file.reading_path()?, 0..file.bytes).await;
        bytes.map_err(self.read_error(&file.path))
    }
}

/// The error that names a file whose bytes are wrong.
fn damaged(path: &Path, cause: &str) -> Error {
    Error::Generic { store: DAMAGED, source: unreadable(path)(cause).into() }
}

async fn live_or_retired<T, F: Future<Output = Result<T>>>(
    path: &Path,
    get: impl Fn(Path) -> F,
) -> Result<T> {
    match get(path.clone()).await {
        Err(Error::NotFound { .. }) => match get(layout::retired_path(path)).await {
            // Replace the bucket's message, which is a page of XML.
            Err(Error::NotFound { .. }) => {
                Err(Error::NotFound { path: path.to_string(), source: MISSING.into() })
            }
            found => found,
        },
        found => found,
    }
}

impl Reader {
    /// Fails unless each range is read in full. Stores silently shorten a range at the end of a file, and a
    /// truncated file may still have a valid footer.
    async fn exact_ranges(
        &self,
        path: &Path,
        ranges: &[Range<u64>],
        cache: Option<&Cache>,
    ) -> Result<Vec<Bytes>> {
        let mut found = Vec::new();
        if let Some(cache) = cache {
            let fetch = |block: Range<u64>| {
                live_or_retired(path, move |path| {
                    let block = block.clone();
                    async move { self.store.get_range(&path, block).await }
                })
            };
            for range in ranges {
                found.push(cache.read(path.as_ref(), range, fetch).await?);
            }
        } else {
            found = live_or_retired(path, |path| async move { self.store.get_ranges(&path, ranges).await })
                .await?;
        }
        if found.iter().zip(ranges).any(|(bytes, range)| bytes.len() as u64 != range.end - range.start) {
            return Err(damaged(path, "it is shorter than the snapshot says"));
        }
        Ok(found)
    }

    /// Reads runs of whole blocks. A copy in the cache or in a bundle may be damaged while the file itself is not.
    async fn checked_runs(&self, file: &ReadingPath, runs: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let check = |found: Vec<Bytes>| {
            let are_intact =
                |blocks: &Blocks| runs.iter().zip(&found).all(|(run, bytes)| blocks.are_intact(run, bytes));
            if file.blocks.as_ref().is_none_or(are_intact) {
                Ok(found)
            } else {
                Err(damaged(&file.own, DIFFERS))
            }
        };
        if let Some(cache) = self.cache.as_deref() {
            let (copy, offset) =
                file.bundle.as_ref().map_or((&file.own, 0), |(bundle, offset)| (bundle, *offset));
            let shifted: Vec<_> = runs.iter().map(|run| run.start + offset..run.end + offset).collect();
            match self.exact_ranges(copy, &shifted, Some(cache)).await.and_then(check) {
                Err(error)
                    if file.bundle.is_some() || matches!(error, Error::Generic { store: DAMAGED, .. }) =>
                {
                    warn!(%copy, %error, "could not read a copy; reading the file itself");
                    shifted.iter().for_each(|run| cache.forget(copy.as_ref(), run));
                }
                read => return read,
            }
        }
        self.exact_ranges(&file.own, runs, None).await.and_then(check)
    }
}

impl fmt::Display for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.store.fmt(f)
    }
}

fn read_only<T>() -> Result<T> {
    Err(Error::NotSupported { source: "queries cannot write to the lake".into() })
}

#[async_trait::async_trait]
impl ObjectStore for Reader {
    async fn get_opts(&self, location: &Path, options: GetOptions) -> Result<GetResult> {
        let Some(GetRange::Bounded(range)) = options.range.clone().filter(|_| !options.head) else {
            let options = &options;
            let get = |path: Path| async move { self.store.get_opts(&path, options.clone()).await };
            return live_or_retired(&ReadingPath::parse(location).own, get).await;
        };
        let found = self.get_ranges(location, std::slice::from_ref(&range)).await?;
        let meta = ObjectMeta {
            location: location.clone(),
            last_modified: chrono::DateTime::UNIX_EPOCH,
            size: range.end,
            e_tag: None,
            version: None,
        };
        let payload = GetResultPayload::Stream(stream::iter(found).map(Ok).boxed());
        Ok(GetResult { payload, meta, range, attributes: Default::default() })
    }

    async fn get_ranges(&self, location: &Path, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let file = ReadingPath::parse(location);
        let Some(blocks) = &file.blocks else { return self.checked_runs(&file, ranges).await };
        let runs = blocks.covering(ranges);
        let found = self.checked_runs(&file, &runs).await?;
        let part = |range: &Range<u64>| {
            let at = runs.partition_point(|run| run.start <= range.start) - 1;
            found[at].slice((range.start - runs[at].start) as usize..(range.end - runs[at].start) as usize)
        };
        Ok(ranges.iter().map(part).collect())
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        self.store.list(prefix)
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        self.store.list_with_delimiter(prefix).await
    }

    async fn put_opts(&self, _: &Path, _: PutPayload, _: PutOptions) -> Result<PutResult> {
        read_only()
    }

    async fn put_multipart_opts(&self, _: &Path, _: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        read_only()
    }

    fn delete_stream(&self, locations: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        locations.map(|_| read_only()).boxed()
    }

    async fn copy_opts(&self, _: &Path, _: &Path, _: CopyOptions) -> Result<()> {
        read_only()
    }
}
