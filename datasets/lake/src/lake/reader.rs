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
use super::store::{MISSING, TRUNCATED};
use super::{DataFile, Lake, bundle, layout, parquet_file};
use crate::error::unreadable;

/// Never writes, and still finds a file that an ingest has retired since the query began.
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
        let bytes = bytes.map_err(self.read_error(&file.path))?;
        if file.has_checksum_of(&bytes) {
            return Ok(bytes);
        }
        // The fault may be the cache's or the bundle's.
        warn!(path = file.path, "the checksum differs; reading the file again, without cache or bundle");
        let own = async { self.reader()?.get(&file.location()?).await.map_err(self.read_error(&file.path)) };
        let bytes = own.await?.bytes().await.map_err(self.read_error(&file.path))?;
        let is_intact = file.has_checksum_of(&bytes);
        is_intact
            .then_some(bytes)
            .ok_or_else(|| unreadable(&file.path)("its bytes are not those that were written"))
    }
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
    async fn exact_ranges(&self, path: &Path, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let mut found = Vec::new();
        if let Some(cache) = &self.cache {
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
            let source = format!("{path} is shorter than the snapshot says").into();
            return Err(Error::Generic { store: TRUNCATED, source });
        }
        Ok(found)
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
            return live_or_retired(&bundle::split(location).0, get).await;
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
        let (own, bundle) = bundle::split(location);
        if let Some((bundle, offset)) = bundle.filter(|_| self.cache.is_some()) {
            let shifted: Vec<_> =
                ranges.iter().map(|range| range.start + offset..range.end + offset).collect();
            match self.exact_ranges(&bundle, &shifted).await {
                Ok(found) => return Ok(found),
                Err(error) => warn!(%bundle, %error, "could not read a bundle; reading the file itself"),
            }
        }
        self.exact_ranges(&own, ranges).await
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
